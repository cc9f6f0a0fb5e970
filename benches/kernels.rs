//! For each sample: the time to compile it, to load it from the cache, and to run it, with checks and without.
#![allow(unsafe_code)]

use spirl::Module;
use spirl::runtime::{Argument, Grid, Kernel, Memory, Options, Program, Runtime};

use crate::{Bench, sample};

pub fn run(bench: &Bench) {
    const ITEMS: u64 = 1 << 22;
    let memories = [0; 3].map(|_| Memory::zeroed(4 * ITEMS as usize).unwrap());
    let [mut noise, mut ones, mut out] = memories;
    let mut seed = 1_u32;
    noise.fill_with(|| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (seed >> 24) as u8
    });
    ones.as_chunks_mut().0.fill(1_f32.to_ne_bytes());
    let [noise, ones, out] =
        [&mut noise, &mut ones, &mut out].map(|memory| Argument::buffer(memory));
    let (half, limit, length) =
        (0.5_f32.to_ne_bytes(), 500_i32.to_ne_bytes(), (4 * ITEMS as u32).to_ne_bytes());
    let saxpy = [Argument::Value(&half), ones, out];

    let case = |name, grid, arguments: &[Argument]| measure(bench, name, grid, arguments);
    case("saxpy", Grid::items(&[ITEMS]), &saxpy);
    case("matmul", Grid::items(&[512, 512]), &[ones, ones, out]);
    case("mandelbrot", Grid::items(&[1280, 960]), &[out, Argument::Value(&limit)]);
    case(
        "sum",
        Grid::items(&[ITEMS]).with_group_size(&[256]),
        &[noise, out, Argument::Local(1024)],
    );
    case(
        "histogram",
        Grid::items(&[4096]).with_group_size(&[64]),
        &[noise, Argument::Value(&length), out],
    );

    let mut options = Options::for_application();
    options.cache = None;
    let saxpy_kernel = kernel(&Runtime::new(options).unwrap(), &sample("saxpy"));
    for items in [1, 4096, 1 << 18] {
        bench.time(&format!("launch/{items}"), || {
            launch(&saxpy_kernel, Grid::items(&[items]), &saxpy)
        });
    }
}

fn measure(bench: &Bench, name: &str, grid: Grid, arguments: &[Argument]) {
    let (bytes, folder) = (sample(name), tempfile::tempdir().unwrap());
    let runtime = |cache| {
        let mut options = Options::for_application();
        (options.cache, options.eager) = (cache, true);
        Runtime::new(options).unwrap()
    };
    let (uncached, cached) = (runtime(None), runtime(Some(folder.path().into())));
    let prepare = |runtime| drop(kernel(runtime, &bytes).prepare(grid, arguments).unwrap());
    bench.time(&format!("compile/{name}"), || prepare(&uncached));
    bench.time(&format!("cached/{name}"), || prepare(&cached));
    let kernel = kernel(&cached, &bytes);
    bench.time(&format!("run/{name}"), || launch(&kernel, grid, arguments));

    let mut options = Options::for_application();
    (options.cache, options.eager) = (None, true);
    options.compiler = options.compiler.with_checks(u32::MAX);
    let checked = self::kernel(&Runtime::new(options).unwrap(), &bytes);
    bench.time(&format!("run/{name}/checked"), || launch(&checked, grid, arguments));
}

pub fn kernel(runtime: &Runtime, bytes: &[u8]) -> Kernel {
    Program::new(runtime, Module::parse(bytes).unwrap()).unwrap().kernel(None).unwrap()
}

pub fn launch(kernel: &Kernel, grid: Grid, arguments: &[Argument]) {
    // SAFETY: the buffers are large enough for every case, and no case writes one that it is given twice.
    unsafe { kernel.prepare(grid, arguments).unwrap().run() }.unwrap();
}
