//! Element kernels through the library.

use spirl::Compiler;
use spirl::element::{Call, Feed, Pipeline, Reducer};
use spirl::runtime::{Argument, Options, Runtime, Task};

use crate::support::{Folder, sample, with_status};

#[allow(unsafe_code)]
fn sum(values: &mut [f32], threads: usize, compiler: Compiler) -> f32 {
    let mut options = Options::default();
    (options.threads, options.compiler) = (threads, compiler);
    let pipeline = Pipeline::reduce(
        [Call::new("square", [Feed::Array])],
        Reducer::new(Call::new("add", [Feed::Previous]), "add"),
    );
    let (expansion, mut result) = (pipeline.expand(&sample("elements")).unwrap(), [f32::NAN]);
    let (runtime, extent) = (Runtime::new(options).unwrap(), [values.len() as u64, 1, 1]);
    let task = Task::new(
        &runtime,
        &expansion,
        extent,
        &[Argument::buffer(values)],
        Argument::buffer(&mut result),
    )
    .unwrap();
    // SAFETY: the arrays are live, and the functions touch nothing else.
    unsafe { task.run().unwrap() };
    result[0]
}

#[test]
fn a_sum_of_floats_has_the_same_bits_with_any_threads_width_and_cpu() {
    let mut values: Vec<_> =
        (0..300_001u32).map(|it| (it.wrapping_mul(2_654_435_761) >> 8) as f32 / 1e7).collect();
    let exact: f64 = values.iter().map(|&it| f64::from(it * it)).sum();
    let first = sum(&mut values, 1, Compiler::default());
    assert!((f64::from(first) / exact - 1.0).abs() < 1e-6, "{first} for {exact}");
    let narrow = Compiler::default().with_width(1).unwrap();
    for (threads, compiler) in
        [(2, Compiler::default()), (7, narrow), (3, Compiler::for_cpu("x86-64").unwrap())]
    {
        assert_eq!(sum(&mut values, threads, compiler).to_bits(), first.to_bits());
    }
}

#[test]
fn an_array_of_another_size_is_refused() {
    let expansion =
        Pipeline::map([Call::new("square", [Feed::Array])]).expand(&sample("elements")).unwrap();
    let (runtime, mut short, mut long) =
        (Runtime::new(Options::default()).unwrap(), [0f32; 3], [0f32; 4]);
    let error = Task::new(
        &runtime,
        &expansion,
        [4, 1, 1],
        &[Argument::buffer(&mut short)],
        Argument::buffer(&mut long),
    );
    assert_eq!(error.unwrap_err().problem(), "parameter x of square must be a buffer of 16 bytes");
}

#[test]
fn a_record_needs_the_types_of_its_struct() {
    let source = "typedef struct { float a; int b; } Ab; typedef struct { int b; float a; } Ba;
        Ab make(int x) { return (Ab){x, 5}; }
        int same(Ab it) { return it.b; }
        int swapped(Ba it) { return it.b; }";
    let folder = Folder::with_module("cl", source);
    folder.succeed("map module.spv --call make x --shape 2 -o records.npy");
    assert_eq!(folder.succeed("map module.spv --call same records.npy").trim(), "5 5");
    let error = folder.fail("map module.spv --call swapped records.npy");
    assert!(error.contains("has f32 at byte 0"), "{error}");
}

#[test]
fn a_guessed_sign_is_warned_of_where_a_value_depends_on_it() {
    let folder = Folder::with_module("cl", "uint times(int x, uint by) { return x * by; }");
    let warning = |rest: &str| {
        let mut command =
            folder.command(&format!("map module.spv --shape 2 --call times x {rest}"));
        String::from_utf8(with_status(&mut command, 0).stderr).unwrap()
    };
    assert!(warning("u32:3000000000").contains("i32 is a guess; --result-type states it"));
    assert_eq!(warning("u32:3000000000 --result-type u32"), "");
    assert_eq!(warning("u32:3"), "");
}
