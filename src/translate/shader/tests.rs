//! Runs the IR of a vertex shader as a plain function, with its interface bound to our own memory.
#![allow(unsafe_code)]

use std::array;

use crate::llvm::{Context, Loaded, Machine};
use crate::translate::client::{Debugging, translate};
use crate::{Module, TranslateOptions};

/// Room for a variable, aligned as any of them is.
#[repr(C, align(16))]
struct Aligned<const N: usize>([f32; N]);

/// Small multiples of a quarter, whose sums and products are exact.
fn numbers<const N: usize>(seed: usize) -> Aligned<N> {
    Aligned(array::from_fn(|at| ((at * 7 + seed) % 11) as f32 / 4.0 - 1.0))
}

fn address<const N: usize>(room: &mut Aligned<N>) -> usize {
    (&raw mut *room).expose_provenance()
}

#[test]
fn skinning_matches_a_plain_loop() {
    let source = Module::parse(include_bytes!("../../../spirv-samples/skinning.spv")).unwrap();
    let (mut camera, mut bones) = (numbers::<20>(1), numbers::<48>(2));
    let (mut position, mut normal, mut blend) = (numbers::<4>(3), numbers::<4>(1), Aligned([0.25]));
    let mut joints = Aligned([2, 1].map(f32::from_bits));

    // A bone's columns are 16 bytes apart, and so are the rows of the projection.
    let bone = |column: usize, row: usize| {
        0.75 * bones.0[32 + 4 * column + row] + 0.25 * bones.0[16 + 4 * column + row]
    };
    let turn =
        |v: &Aligned<4>, row| (0..3).map(|column| bone(column, row) * v.0[column]).sum::<f32>();
    let moved = |row| if row < 3 { turn(&position, row) + bone(3, row) } else { 1.0 };
    let projected: [f32; 4] =
        array::from_fn(|row| (0..4).map(|at| camera.0[4 * row + at] * moved(at)).sum());
    let diffuse: f32 = (0..3).map(|row| turn(&normal, row) * camera.0[16 + row]).sum();
    assert!(diffuse > 0.0);
    let lit = camera.0[19] + diffuse;

    for optimize in [false, true] {
        let (context, options) =
            (Context::new(), TranslateOptions { optimize, ..Default::default() });
        let module =
            translate(&context, &source, &options, Debugging::Drop, &mut Vec::new()).unwrap();
        let object = Machine::host().unwrap().object(&module).unwrap();
        let (mut per_vertex, mut brightness) = (Aligned([0.0; 8]), Aligned([0.0]));
        let interface = [
            ("camera", address(&mut camera)),
            ("Skeleton", address(&mut bones)),
            ("position", address(&mut position)),
            ("normal", address(&mut normal)),
            ("joints", address(&mut joints)),
            ("blend", address(&mut blend)),
            ("gl_PerVertex", address(&mut per_vertex)),
            ("brightness", address(&mut brightness)),
        ];
        let code = Loaded::new(&[object], "main", &interface, false).unwrap();
        // SAFETY: `main` takes nothing, and stays within the variables above.
        unsafe { std::mem::transmute::<std::ptr::NonNull<u8>, extern "C" fn()>(code.address())() };
        assert_eq!((&per_vertex.0[..4], brightness.0[0]), (&projected[..], lit));
    }
}
