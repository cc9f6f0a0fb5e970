//! The library's maths gives each lane the same bits at every vector width.

use spirl::Compiler;
use spirl::runtime::{Argument, Grid};

use crate::support::{launch, opencl, program};

/// A function for each instruction and each rare path that the vectoriser must widen.
const CALLS: [&str; 10] = [
    "exp(x)",
    "native_exp2(x)",
    "log(x)",
    "pow(x, (T)1.7f)",
    "rsqrt(x)",
    "sin(x)",
    "erfc(x)",
    "fmod(x, (T)0.3f)",
    "lgamma(x)",
    "length((T2)(x, x))",
];

#[test]
fn results_do_not_depend_on_the_width() {
    const COUNT: usize = 1001;
    let special = [0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, 1e-42];
    let spread = (0_u32..).map(|index| f32::from_bits(index.wrapping_mul(0x9E37_79B9)));
    let moderate = (0..500_u16).map(|index| f32::from(index) * 0.37 - 100.0);
    let mut inputs: Vec<_> =
        special.into_iter().chain(moderate).chain(spread).take(COUNT).collect();
    for ty in ["float", "double"] {
        let store = |(at, call)| format!("out[{at} * {COUNT} + i] = {call};");
        let stores: String = CALLS.iter().enumerate().map(store).collect();
        let module = opencl(&format!(
            "typedef {ty} T; typedef {ty}2 T2;
             kernel void all_of(global const float *in, global double *out) {{
                 int i = get_global_id(0); T x = in[i]; {stores}
             }}"
        ));
        let [scalar, vectors @ ..] = [1, 2, 8, 32].map(|width| {
            let compiler = Compiler::default().with_width(width).unwrap();
            let kernel = program(module.clone(), |it| it.compiler = compiler).kernel(None).unwrap();
            let mut results = vec![0.0_f64; CALLS.len() * COUNT];
            let arguments = [Argument::buffer(&mut inputs), Argument::buffer(&mut results)];
            launch(&kernel, Grid::items(&[COUNT as u64]), &arguments);
            results
        });
        assert_eq!(scalar[0], 1.0);
        for (at, (x, y)) in vectors.iter().flat_map(|it| it.iter().zip(&scalar).enumerate()) {
            let same = x.to_bits() == y.to_bits() || x.is_nan() && y.is_nan();
            assert!(same, "{ty} {} of {}: {x}, not {y}", CALLS[at / COUNT], inputs[at % COUNT]);
        }
    }
}
