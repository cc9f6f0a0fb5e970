//! Code that is compiled while a kernel is in use: earned, measured, cached, and never different in its results.
#![allow(unsafe_code)]

use std::thread;
use std::time::Duration;

use spirl::runtime::{Argument, Grid, Image, Kernel};

use crate::support::{Folder, cache_entries, launch, opencl, program};

/// It has a local argument, which lies elsewhere in each variant's scratch memory.
const ROWS: &str =
    "kernel void rows(global uint *out, global const uint *in, local uint *row, uint n) {
    size_t i = get_global_id(0), l = get_local_id(0);
    uint own = in[i * 7 % 4096];
    for (uint k = 0; k < n; k++) own = own * 5 + in[(own + k) % 4096];
    row[l] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = own ^ row[63 - l];
}";
const ITEMS: usize = 4096;

fn input() -> Vec<u32> {
    (0..ITEMS as u32).map(|i| i.wrapping_mul(2_654_435_761) >> 7).collect()
}

fn expected(n: u32) -> Vec<u32> {
    let input = input();
    let step = |own: u32, k: u32| {
        own.wrapping_mul(5).wrapping_add(input[own.wrapping_add(k) as usize % ITEMS])
    };
    let own: Vec<_> = (0..ITEMS).map(|i| (0..n).fold(input[i * 7 % ITEMS], step)).collect();
    (0..ITEMS).map(|i| own[i] ^ own[i ^ 63]).collect()
}

/// Prepares once and runs until `is_enough`, and checks every result.
fn run_until(kernel: &Kernel, n: u32, mut is_enough: impl FnMut() -> bool) {
    let (mut out, mut input, expected) = (vec![0_u32; ITEMS], input(), expected(n));
    let place = out.as_mut_slice() as *mut [u32];
    let count = n.to_ne_bytes();
    // SAFETY: nothing else uses the buffer.
    let out_argument = Argument::buffer(unsafe { &mut *place });
    let arguments =
        [out_argument, Argument::buffer(&mut input), Argument::Local(256), Argument::Value(&count)];
    let dispatch =
        kernel.prepare(Grid::items(&[ITEMS as u64]).with_group_size(&[64]), &arguments).unwrap();
    loop {
        // SAFETY: the kernel stays inside its buffers, and has ended before `out` is read.
        unsafe {
            (*place).fill(0);
            dispatch.run().unwrap();
            assert!(*place == *expected);
        }
        if is_enough() {
            return;
        }
    }
}

fn rows(cache: &Folder, threads: usize, recompiles: bool) -> Kernel {
    let program = program(opencl(ROWS), |options| {
        (options.cache, options.threads, options.recompiles) =
            (Some(cache.path("")), threads, recompiles);
    });
    program.kernel(None).unwrap()
}

#[test]
fn running_earns_code_for_its_values_and_then_other_plans() {
    for threads in [1, 2] {
        let cache = Folder::new();
        // The class, the values, their standing, and two other plans.
        run_until(&rows(&cache, threads, true), 300, || cache_entries(&cache) >= 5);
        // A later process starts from that standing.
        let (again, mut launches) = (rows(&cache, threads, true), 0..50);
        run_until(&again, 300, || launches.next().is_none());
        run_until(&again, 7, || true);
    }
}

#[test]
fn a_single_launch_earns_nothing_and_recompiling_can_be_turned_off() {
    let cache = Folder::new();
    run_until(&rows(&cache, 1, true), 3000, || true);
    let mut launches = 0..30;
    run_until(&rows(&cache, 1, false), 3000, || launches.next().is_none());
    assert_eq!(cache_entries(&cache), 1);
}

#[test]
fn a_precompiled_kernel_needs_no_compiler_for_a_likely_launch() {
    let cache = Folder::new();
    let kernel = rows(&cache, 2, true);
    kernel.precompile();
    while cache_entries(&cache) == 0 {
        thread::sleep(Duration::from_millis(5));
    }
    run_until(&kernel, 3, || true);
    assert_eq!(cache_entries(&cache), 1);

    // The guess was that no buffers overlap.
    let (mut both, count) = (vec![1_u32; 64 * 7], 0_u32.to_ne_bytes());
    let both = Argument::buffer(&mut both);
    launch(
        &kernel,
        Grid::items(&[64]).with_group_size(&[64]),
        &[both, both, Argument::Local(256), Argument::Value(&count)],
    );
    assert_eq!(cache_entries(&cache), 2);
}

#[test]
fn a_question_about_a_kernel_with_an_image_compiles_what_a_likely_launch_runs() {
    let cache = Folder::new();
    let module = opencl(
        "kernel void k(read_only image2d_t image, global float *out) { *out = read_imagef(image, (int2)0).x; }",
    );
    let kernel = program(module, |it| it.cache = Some(cache.path(""))).kernel(None).unwrap();
    kernel.interface().unwrap();
    for (format, entries) in [("rgba32f", 1), ("r32f", 2)] {
        let (mut texels, mut out) = ([2.5_f32; 4], [0.0_f32]);
        let bytes = std::ptr::slice_from_raw_parts_mut(texels.as_mut_ptr().cast(), 16);
        let image = Image::new(bytes, format.parse().unwrap(), [1; 3]);
        launch(&kernel, Grid::items(&[1]), &[Argument::Image(image), Argument::buffer(&mut out)]);
        assert_eq!((out, cache_entries(&cache)), ([2.5], entries));
    }
}

#[test]
fn the_objects_of_a_large_kernel_share_its_constants() {
    let steps: String = (0..1500).map(|k| format!("x = x * 3 + table[(x + {k}) & 7];\n")).collect();
    let source = format!(
        "constant uint table[8] = {{3, 1, 4, 1, 5, 9, 2, 6}};
        kernel void k(global uint *out) {{ uint x = get_global_id(0); {steps} out[get_global_id(0)] = x; }}"
    );
    let kernel = program(opencl(&source), |options| options.threads = 3).kernel(None).unwrap();
    let mut out = [0_u32; 32];
    launch(&kernel, Grid::items(&[32]), &[Argument::buffer(&mut out)]);
    let step = |x: u32, k: u32| {
        x.wrapping_mul(3).wrapping_add([3, 1, 4, 1, 5, 9, 2, 6][x.wrapping_add(k) as usize & 7])
    };
    assert_eq!(out, std::array::from_fn(|i| (0..1500).fold(i as u32, step)));
}
