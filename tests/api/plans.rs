//! The text of a plan.

use spirl::{CodeForm, Compiler, ErrorKind};

use crate::support::sample;

#[test]
fn the_plan_that_is_explained_gives_the_same_code_again() {
    let cases = [
        ("saxpy", None),
        ("matmul", Some([16, 16, 1])),
        ("sum", Some([64, 1, 1])),
        ("histogram", Some([5, 3, 1])),
        ("mandelbrot", None),
    ];
    for (name, group_size) in cases {
        for (cpu, width) in
            [("x86-64", None), ("x86-64-v3", Some(1)), ("x86-64-v3", Some(32)), ("znver4", None)]
        {
            let lower = |compiler: Compiler| {
                compiler.lower(&sample(name), None, group_size, CodeForm::Ir).unwrap()
            };
            let plain = Compiler::for_cpu(cpu).unwrap();
            let first =
                lower(width.map_or(plain.clone(), |it| plain.clone().with_width(it).unwrap()));
            let plan = first.explanation.lines().last().unwrap();
            let again = lower(plain.with_plan(plan).unwrap());
            assert_eq!(again.explanation, first.explanation, "{name} for {cpu}");
            assert!(again.code == first.code, "{name} for {cpu}, {plan}");
        }
    }
}

#[test]
fn a_wrong_plan_is_refused_with_its_cause() {
    for (plan, cause) in [
        ("lanes", "is not KEY=VALUE"),
        ("lane=4", "the names are lanes, axis,"),
        ("lanes=3", "no power of two up to 64"),
        ("parts=0x1", "between 1 and 32"),
        ("parts=8x8", "between 1 and 32"),
        ("without=luck", "the names are keep-calls,"),
        ("forms=run*99999999", "no number up to"),
        ("region=-1", "no number up to"),
    ] {
        let error = Compiler::default().with_plan(plan).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Usage);
        assert!(error.problem().contains(cause), "{plan}: {error}");
    }
}
