//! Kernels in which a work-item waits for another.

use std::time::Duration;

use spirl::runtime::{Argument, Grid};
use spirl::{CodeForm, Compiler, Lowering};

use crate::children::{alone, limit_time};
use crate::support::{launch, opencl, program};

#[test]
fn a_wait_may_pass_through_overlapping_buffers() {
    let source = "kernel void k(global int *lock, global int *written, global int *read) {
        do written[get_global_id(0)] = atomic_xchg(lock, 1);
        while (read[get_global_id(0)]);
        ((volatile global int *)lock)[1]++;
        atomic_xchg(lock, 0);
    }";
    alone(|children| {
        let module = opencl(source);
        let outcome = children.run(|| {
            limit_time(Duration::from_secs(20));
            let program = program(module, |options| {
                options.compiler = Compiler::default().with_width(8).unwrap();
            });
            let (mut lock, mut seen) = ([0_i32; 2], [0_i32; 64]);
            let both = Argument::buffer(&mut seen);
            let arguments = [Argument::buffer(&mut lock), both, both];
            launch(&program.kernel(None).unwrap(), Grid::items(&[64]), &arguments);
            assert_eq!(lock, [0, 64]);
            Ok(())
        });
        assert_eq!(outcome, Ok(()));
    });
}

/// Lowers a kernel with so many waits, and as many values that are live across them all.
fn with_waits(count: usize, plan: &str) -> Lowering {
    let each =
        |text: &str| -> String { (0..count).map(|n| text.replace('#', &n.to_string())).collect() };
    let module = opencl(&format!(
        "kernel void k(global atomic_uint *turn, global uint *data) {{
            data += get_global_id(0);
            {} {} {}
        }}",
        each("uint v# = data[64 * #];"),
        each("while (atomic_load(turn) != v#) v# = v# * 3 + get_sub_group_id();"),
        each("data[64 * #] = v#;"),
    ));
    let compiler = Compiler::for_cpu("x86-64-v3").unwrap().with_plan(plan).unwrap();
    let lowered = compiler.lower(&module, None, Some([32, 1, 1]), CodeForm::Ir).unwrap();
    assert!(lowered.explanation.contains("region 1"), "its sub-groups do not take turns");
    lowered
}

#[test]
fn the_code_of_sub_groups_that_take_turns_grows_linearly() {
    let [small, large] = [20, 80].map(|count| with_waits(count, "").code.len());
    assert!(large < 5 * small, "{small} bytes became {large}");
}

#[test]
fn the_jump_to_a_state_is_uniform() {
    let [few, many] = [10, 40].map(|count| {
        let explanation = with_waits(count, "").explanation;
        explanation.lines().filter(|it| it.contains("divergent")).collect::<String>()
    });
    assert_eq!(few, many);
}

#[test]
fn the_values_of_a_kernel_that_is_split_stay_interleaved() {
    let explanation = with_waits(40, "calls=all").explanation;
    assert!(explanation.contains("spirl.piece"), "{explanation}");
    assert!(!explanation.contains("a copy for each lane"), "{explanation}");
}
