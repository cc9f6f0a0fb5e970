//! What each rule of the planner earns: a small kernel for each, with the planner's plan and without the rule.

use spirl::runtime::{Argument, Grid, Kernel, Memory, Options, Program, Runtime};
use spirl::source::{Clang, Source};
use spirl::{Compiler, Module, WriteOptions};

use crate::Bench;
use crate::kernels::launch;

/// The elements of each buffer. They fit the second cache, so that the code sets the pace.
const LENGTH: usize = 1 << 16;

#[derive(Clone, Copy)]
enum Gain {
    Running,
    /// The rule is for CPUs without mask registers.
    RunningWithAvx2,
    /// The buffers outgrow the caches.
    Streaming,
    Compiling,
}

/// The kernel, the plan that does without its rule, the sizes of the grid and of a group, and its `n`.
type Case = (&'static str, &'static str, &'static [u64], &'static [u64], i32, Gain);

#[rustfmt::skip]
const CASES: &[Case] = &[
    ("lanes_along_y", "axis=x", &[256, 256], &[], 256, Gain::Running),
    ("lanes_through_group", "axis=x", &[256, 256], &[4, 16], 256, Gain::Running),
    ("one_lane", "lanes=8", &[1024], &[], 64, Gain::RunningWithAvx2),
    ("parts_for_latency", "parts=1x1", &[4096], &[], 256, Gain::Running),
    ("parts_for_long_rounds", "parts=1x1", &[4096], &[], 64, Gain::Running),
    ("parts_for_lines", "parts=1x1", &[4096], &[], 64, Gain::Running),
    ("tile_of_rows", "parts=2x1", &[128, 128], &[], 128, Gain::Running),
    ("square_gangs", "parts=4x1", &[512, 256], &[], 200, Gain::Running),
    ("interior", "versions=both", &[256, 256], &[], 256, Gain::Running),
    ("full_version", "versions=masked", &[65001], &[], 0, Gain::RunningWithAvx2),
    ("tested_stride", "prefer=gather", &[65536], &[], 1000, Gain::Running),
    ("scattered_form", "scattered=gather", &[16384], &[], 0, Gain::RunningWithAvx2),
    ("windows", "prefer=gather", &[65536], &[64], 0, Gain::Running),
    ("table", "prefer=gather", &[65536], &[], 0, Gain::Running),
    ("near", "prefer=lanes", &[16384], &[], 3, Gain::Running),
    ("promote_narrow", "without=promote-narrow", &[65536], &[], 0, Gain::Running),
    ("prefetch", "without=prefetch", &[1 << 24], &[256], 0, Gain::Streaming),
    ("keep_calls", "without=keep-calls", &[64], &[], 0, Gain::Compiling),
    ("split_functions", "without=split-functions", &[64], &[], 0, Gain::Compiling),
    ("read_in_place", "without=read-in-place", &[4096], &[], 0, Gain::Running),
    ("unroll_arrays", "without=unroll-arrays", &[4096], &[], 16, Gain::Running),
    ("select_stores", "without=select-stores", &[1024], &[], 64, Gain::Running),
    ("join_barriers", "without=join-barriers", &[64], &[64], 0, Gain::Compiling),
    ("interleave_private", "without=interleave-private", &[512], &[], 128, Gain::Running),
    ("split_loops", "without=split-loops", &[256], &[], 65000, Gain::RunningWithAvx2),
    ("unroll_rows", "lanes=8 without=unroll-rows", &[256], &[], 256, Gain::RunningWithAvx2),
    ("interleave_groups", "lanes=8 without=interleave-groups", &[16384], &[], 0, Gain::RunningWithAvx2),
    ("whole_vectors", "without=whole-vectors", &[8192], &[], 0, Gain::Running),
    ("long_vectors", "without=long-vectors", &[4000], &[], 0, Gain::Running),
    ("jam_items", "without=jam-items", &[32, 256], &[], 256, Gain::RunningWithAvx2),
    ("halve_lanes", "without=halve-lanes", &[1024], &[], 64, Gain::Running),
    ("combine_atomics", "without=combine-atomics", &[65536], &[], 0, Gain::Running),
    ("unroll_atomics", "without=unroll-atomics", &[65536], &[1024], 0, Gain::Running),
    ("speculate_blocks", "without=speculate-blocks", &[65536], &[], 0, Gain::Running),
    ("outline_regions", "without=outline-regions", &[100], &[100], 0, Gain::Compiling),
    ("optimize_vectors", "without=optimize-vectors", &[4096], &[], 64, Gain::Running),
    ("vectorize_loops", "without=vectorize-loops", &[1], &[], 65536, Gain::Running),
    ("widen_masks", "without=widen-masks", &[4096], &[], 100, Gain::RunningWithAvx2),
];

pub fn run(bench: &Bench) {
    let mut wanted =
        CASES.iter().filter(|case| bench.wants(&format!("rule/{}", case.0))).peekable();
    if wanted.peek().is_none() {
        return;
    }
    let source = Source::Text(include_bytes!("kernels.cl"));
    let ir = Clang::default().compile(source, &mut String::new()).unwrap();
    let module = ir.write(&WriteOptions::default()).unwrap();

    let mut rng = fastrand::Rng::with_seed(1);
    let [mut out, mut floats, mut indices] = [0; 3].map(|_| Memory::zeroed(4 * LENGTH).unwrap());
    floats.as_chunks_mut().0.fill_with(|| rng.f32().to_ne_bytes());
    indices.as_chunks_mut().0.fill_with(|| rng.u32(..LENGTH as u32).to_ne_bytes());
    let [out, floats, indices] =
        [&mut out, &mut floats, &mut indices].map(|it| Argument::buffer(it));

    for &(name, without, size, group_size, n, gain) in wanted {
        let grid = Grid::items(size);
        let grid = if group_size.is_empty() { grid } else { grid.with_group_size(group_size) };
        let n = n.to_ne_bytes();
        let mut large = matches!(gain, Gain::Streaming).then(|| vec![1.0_f32; size[0] as usize]);
        let floats = large.as_deref_mut().map_or(floats, Argument::buffer);
        let arguments = [out, floats, indices, Argument::Value(&n)];
        let time = |side: &str, plan: &str| {
            let (case, kernel) =
                (format!("rule/{name}/{side}"), || kernel(&module, name, plan, gain));
            match gain {
                Gain::Compiling => {
                    bench.time(&case, || drop(kernel().prepare(grid, &arguments).unwrap()))
                }
                Gain::Running | Gain::RunningWithAvx2 | Gain::Streaming => {
                    let kernel = kernel();
                    bench.time(&case, || launch(&kernel, grid, &arguments))
                }
            }
        };
        if let (Some(with), Some(without)) = (time("with", ""), time("without", without)) {
            println!("{:<44} {:>11.2}x", format!("rule/{name}"), without.div_duration_f64(with));
        }
    }
}

fn kernel(module: &Module, name: &str, plan: &str, gain: Gain) -> Kernel {
    let cpu = match gain {
        Gain::RunningWithAvx2 if cfg!(target_arch = "x86_64") => "x86-64-v3",
        _ => "native",
    };
    let mut options = Options::default();
    options.compiler = Compiler::for_cpu(cpu).unwrap().with_plan(plan).unwrap();
    (options.cache, options.eager, options.threads) = (None, true, 1);
    Program::new(&Runtime::new(options).unwrap(), module.clone())
        .unwrap()
        .kernel(Some(name))
        .unwrap()
}
