//! The runtime's API.

use std::sync::{Arc, Mutex};
use std::thread;

use spirl::runtime::{Argument, Grid, Image, Memory};
use spirl::{ErrorKind, Specialization};

use crate::support::{Folder, cache_entries, launch, only_kernel, opencl, program, sample};

const ADD: &str = "kernel void add(global int *out, global const int *in, int n) {
    size_t i = get_global_id(0) - get_global_offset(0);
    out[i] = 0;
    out[i] += in[i] + n + get_local_id(0) + 1000 * get_global_offset(0);
}";

#[test]
fn no_launch_gets_code_that_was_made_for_another() {
    let module = opencl(ADD);
    for eager in [false, true] {
        let cache = Folder::new();
        let add = program(module.clone(), |options| {
            (options.eager, options.recompiles) = (eager, false);
            options.cache = Some(cache.path(""));
        });
        let add = add.kernel(None).unwrap();
        for round in 0..120_u64 {
            let (size, group, offset, n) =
                (3000 + round / 6, 1 + round / 4, round / 2 % 2, round as i32 / 3);
            let (mut out, mut input) = (vec![0; size as usize], vec![7; size as usize]);
            let aliased = round % 5 == 4;
            let target = Argument::buffer(&mut out);
            let source = if aliased { target } else { Argument::buffer(&mut input) };
            let arguments = [target, source, Argument::Value(&n.to_ne_bytes())];
            launch(
                &add,
                Grid::items(&[size]).with_group_size(&[group]).with_offset(&[offset]),
                &arguments,
            );
            let expected = (0..size)
                .map(|i| if aliased { 0 } else { 7 } + n + (i % group + 1000 * offset) as i32);
            assert!(out.iter().copied().eq(expected), "round {round}");
        }
        assert_eq!(cache_entries(&cache), 17, "sixteen variants, and then one for any launch");
    }
}

#[test]
fn an_address_that_is_compiled_in_may_still_point_into_a_buffer() {
    let module = opencl(
        "kernel void twice(global int *numbers, ulong address) {
            size_t i = get_global_id(0);
            numbers[i] = 1;
            ((global int *)address)[i] = 2;
            numbers[i] += 10;
        }",
    );
    for eager in [false, true] {
        let twice = program(module.clone(), |options| options.eager = eager).kernel(None).unwrap();
        let mut numbers = [0; 32];
        let address = (numbers.as_mut_ptr().expose_provenance() as u64).to_ne_bytes();
        let arguments = [Argument::buffer(&mut numbers), Argument::Value(&address)];
        launch(&twice, Grid::items(&[32]), &arguments);
        assert_eq!(numbers, [12; 32], "eager: {eager}");
    }
}

#[test]
fn the_cache_tells_specialisations_apart_and_is_used() {
    let source = "#version 450
        layout(constant_id = 3) const int value = 1;
        layout(binding = 0) buffer Out { int out_value; };
        void main() { out_value = value; }";
    let module =
        spirl::Module::parse(&Folder::with_module("comp", source).read("module.spv")).unwrap();
    let cache = Folder::new();
    for (value, expected_entries) in [(5, 1), (6, 2), (5, 2)] {
        let module = module.specialize(Specialization::default().set(3, value)).unwrap();
        let shader =
            program(module, |options| options.cache = Some(cache.path(""))).kernel(None).unwrap();
        let mut out = [0];
        launch(&shader, Grid::groups(&[1]), &[Argument::buffer(&mut out)]);
        assert_eq!((out, cache_entries(&cache)), ([value], expected_entries));
    }
}

#[test]
fn kernels_share_their_programs_variables_and_programs_do_not() {
    let module = opencl(
        "global int counter = 10;
        kernel void bump(void) { atomic_add(&counter, 1); }
        kernel void read(global int *out) { *out = counter; }",
    );
    for bumps in [100, 3] {
        let program = program(module.clone(), |_| {});
        let mut out = [0];
        launch(&program.kernel(Some("bump")).unwrap(), Grid::items(&[bumps]), &[]);
        launch(
            &program.kernel(Some("read")).unwrap(),
            Grid::items(&[1]),
            &[Argument::buffer(&mut out)],
        );
        assert_eq!(out, [10 + bumps as i32]);
    }
}

#[test]
fn many_threads_launch_one_kernel_at_once() {
    let sum = only_kernel(sample("sum"));
    let work = |value: i32| {
        for _ in 0..50 {
            let (mut values, mut total) = (vec![value; 1 << 14], [0]);
            let arguments =
                [Argument::buffer(&mut values), Argument::buffer(&mut total), Argument::Local(256)];
            launch(&sum, Grid::items(&[1 << 14]).with_group_size(&[64]), &arguments);
            assert_eq!(total, [value << 14]);
        }
    };
    thread::scope(|scope| (0..8).for_each(|value| drop(scope.spawn(move || work(value)))));
}

#[test]
#[allow(unsafe_code)]
fn a_caller_runs_groups_itself() {
    let (mut values, mut total) = (Vec::from_iter(0..64), [0]);
    let arguments =
        [Argument::buffer(&mut values), Argument::buffer(&mut total), Argument::Local(64)];
    let dispatch = only_kernel(sample("sum"))
        .prepare(Grid::groups(&[4]).with_group_size(&[16]), &arguments)
        .unwrap();
    let mut scratch = Memory::zeroed(dispatch.scratch_bytes()).unwrap();
    // SAFETY: the buffers cover the range.
    unsafe {
        assert!(dispatch.run_groups(0..5, &mut scratch).is_err());
        assert!(dispatch.run_groups(0..1, &mut scratch[..1]).is_err());
        dispatch.run_groups(1..3, &mut scratch).unwrap();
    }
    assert_eq!(total, [(16..48).sum::<i32>()]);
}

#[test]
fn printf_goes_to_the_printer() {
    let lines = Arc::new(Mutex::new(Vec::new()));
    let sink = Arc::clone(&lines);
    let printer = Arc::new(move |text: &[u8]| {
        sink.lock().unwrap().push(String::from_utf8_lossy(text).into_owned())
    });
    let hello =
        program(sample("hello"), |options| options.printer = Some(printer)).kernel(None).unwrap();
    launch(&hello, Grid::items(&[3]).with_group_size(&[2]), &[]);
    lines.lock().unwrap().sort();
    assert_eq!(
        *lines.lock().unwrap(),
        ["item 0 of group 0\n", "item 0 of group 1\n", "item 1 of group 0\n"]
    );
}

#[test]
fn an_image_must_fit_its_memory() {
    let kernel = only_kernel(opencl(
        "kernel void k(read_only image2d_t image, global float4 *out) { *out = read_imagef(image, (int2)(1, 1)); }",
    ));
    let (mut texels, mut out) = ([0, 0, 0, 0, 0, 255], Memory::zeroed(16).unwrap());
    let mut image = Image::new(&raw mut texels[..], "r8".parse().unwrap(), [2, 2, 1]);
    image.row_pitch = 4;
    launch(&kernel, Grid::items(&[1]), &[Argument::Image(image), Argument::buffer(&mut out)]);
    assert_eq!(*out, *[1.0_f32, 0.0, 0.0, 1.0].map(f32::to_ne_bytes).as_flattened());

    image.row_pitch = 5;
    let error = kernel
        .prepare(Grid::items(&[1]), &[Argument::Image(image), Argument::buffer(&mut out)])
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage);
    assert!(error.problem().contains("take 7 bytes"), "{error}");
}
