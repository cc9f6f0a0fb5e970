//! How the time to translate and to compile grows, when one feature of a module grows tenfold.
//!
//! Each module is left in `target/tmp/growth`, for a profiler.

mod kernel;
mod shapes;

use std::fs;
use std::path::Path;
use std::time::Duration;

use spirl::{CodeForm, Compiler, Module, TranslateOptions};

use self::kernel::{Kernel, Shape};
use crate::Bench;

/// Each with the smaller of the two sizes that are compiled.
const SHAPES: [(&str, Shape, u32); 9] = [
    ("functions", shapes::functions, 100),
    ("blocks", shapes::blocks, 100),
    ("returns", shapes::returns, 100),
    ("phis", shapes::phis, 100),
    ("cases", shapes::cases, 100),
    ("barriers", shapes::barriers, 50),
    ("guarded-barriers", shapes::guarded_barriers, 20),
    ("nesting", shapes::nesting, 10),
    ("constant", shapes::constant, 50_000),
];

const LARGEST_TRANSLATED_BYTES: u64 = 64 << 20;

pub fn run(bench: &Bench) {
    for (name, shape, compiled) in SHAPES {
        let bytes_for_1000 = Kernel::build(shape, 2000).len() - Kernel::build(shape, 1000).len();
        let small = (LARGEST_TRANSLATED_BYTES * 10 / bytes_for_1000 as u64) as u32;
        let sizes = [small, 10 * small, 100 * small];
        compare(bench, &format!("translate/{name}"), shape, &sizes, translate);
        compare(bench, &format!("compile/{name}"), shape, &[compiled, 10 * compiled], compile);
    }
}

fn translate(module: Module) {
    module.translate(&TranslateOptions::default()).unwrap().bitcode();
}

fn compile(module: Module) {
    Compiler::default().lower(&module, None, Some([64, 1, 1]), CodeForm::Object).unwrap();
}

fn compare(bench: &Bench, case: &str, shape: Shape, sizes: &[u32], stage: fn(Module)) {
    let name = format!("growth/{case}");
    if !bench.wants(&name) {
        return;
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("growth");
    fs::create_dir_all(&folder).unwrap();
    let time = |&size: &u32| {
        let bytes = Kernel::build(shape, size);
        fs::write(folder.join(format!("{}-{size}.spv", case.replace('/', "-"))), &bytes).unwrap();
        bench.time(&format!("{name}/{size}"), || stage(Module::parse(&bytes).unwrap()))
    };
    let times: Vec<_> = sizes.iter().filter_map(time).collect();
    let ratio = |pair: &[_]| format!("{:>11.1}x", Duration::div_duration_f64(pair[1], pair[0]));
    println!("{name:<44} {}", times.windows(2).map(ratio).collect::<Vec<_>>().join(" "));
}
