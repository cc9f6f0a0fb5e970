//! Uses the driver as applications do, through the system's loader: from C, and from PyOpenCL.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

const CLANG: &str = if cfg!(feature = "llvm19") { "clang-19" } else { "clang-22" };
const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

/// Runs a command that must succeed, and gives its standard output.
fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, errors] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?}: {}\n{out}{errors}", output.status);
    out.into_owned()
}

/// Runs an application in a folder of its own, with this driver as the only one.
fn run(command: &mut Command) -> String {
    let folder = tempfile::tempdir().unwrap();
    let driver = env::current_exe().unwrap().with_file_name("libspirl_opencl.so");
    fs::write(folder.path().join("spirl.icd"), format!("{}\n", driver.display())).unwrap();
    command.env_remove("SPIRL_CACHE").env("CLANG", CLANG);
    command.env("OCL_ICD_VENDORS", folder.path()).env("XDG_CACHE_HOME", folder.path());
    succeed(command.env("SPIRL_OPENCL_LOG", "1").current_dir(&folder))
}

static CLIENT: LazyLock<PathBuf> = LazyLock::new(|| {
    let client = Path::new(env!("CARGO_TARGET_TMPDIR")).join("opencl-client");
    let files = fs::read_dir(format!("{TESTS}/client")).unwrap().map(|entry| entry.unwrap().path());
    let mut compiler = Command::new("cc");
    compiler.args(files.filter(|path| path.extension().is_some_and(|end| end == "c")));
    compiler.args(["-std=gnu11", "-Wall", "-Wextra", "-Werror", "-rdynamic", "-pthread"]);
    compiler.arg(format!("-DDATA=\"{TESTS}/data/\""));
    succeed(compiler.args(["-lOpenCL", "-lm", "-o"]).arg(&client));
    client
});

/// Each name is a `CASE` of the client.
macro_rules! cases {
    ($($name:ident),* $(,)?) => {$(
        #[test]
        fn $name() {
            run(Command::new(&*CLIENT).arg(stringify!($name)));
        }
    )*};
}

cases![
    each_reported_extension_and_feature_is_a_macro,
    built_ins_that_clang_writes_wrongly_work,
    conversions_between_integers_keep_their_sign,
    the_corners_of_c_work,
    an_initialiser_may_hold_an_address_with_an_offset,
    the_applications_float_mode_does_not_reach_a_kernel,
    halves_doubles_and_wide_atomics_work,
    opencl_c_3_works,
    sub_groups_work_and_are_as_the_host_is_told,
    a_sub_buffer_shares_its_parents_bytes,
    rectangles_follow_their_pitches,
    a_large_fill_is_seen_through_a_map,
    a_kernel_follows_pointers_in_shared_memory,
    a_buffer_in_shared_memory_is_also_reached_through_addresses,
    a_kernel_samples_and_writes_images,
    a_fill_stores_what_a_kernel_writes_in_every_format,
    images_exchange_regions_with_buffers,
    a_failed_build_says_why,
    an_application_may_ignore_its_children,
    options_reach_the_compiler_as_text,
    programs_are_compiled_apart_and_linked,
    a_specialisation_is_kept_in_the_binary,
    a_group_has_the_number_of_sub_groups_that_its_kernel_requires,
    a_binary_of_version_1_still_opens,
    an_object_of_version_1_still_links,
    a_kernel_describes_itself,
    wrong_handles_and_absent_parts_are_refused,
    a_command_runs_while_the_host_does_not_wait,
    a_user_event_holds_back_two_queues,
    a_failed_event_cancels_what_waits_for_it,
    a_command_keeps_what_the_application_releases,
    threads_share_a_queue,
    a_thread_with_a_small_stack_can_wait_for_large_private_arrays,
    a_range_is_right_or_refused,
    a_lack_of_memory_or_threads_is_an_error,
    releasing_every_object_ends_the_threads_and_closes_the_files,
    integer_dot_products_need_no_later_standard,
    a_sub_group_may_wait_for_a_later_one,
    a_variable_sets_the_threads,
    a_kernel_may_have_as_many_parameters_as_the_device_says,
    out_of_order_only_events_and_barriers_hold_a_command_back,
    out_of_order_a_read_overlaps_a_kernel,
    a_child_works_with_what_it_inherited,
    a_command_that_a_fork_cuts_off_fails_in_the_child,
    a_flat_image_lies_on_a_buffer_or_on_another_image,
    a_sub_group_moves_blocks_of_an_image,
    sub_groups_are_declared_in_every_version_and_have_each_listed_size,
    float_atomics_dot_products_and_bit_fields_work,
    a_variable_links_whatever_type_its_initialiser_has,
    a_sycl_runtime_sums_an_array,
    unified_memory_describes_itself,
    a_blocking_free_waits_for_the_commands,
    a_suggested_group_size_is_the_one_that_a_launch_gets,
    a_second_build_runs_no_compiler_and_has_the_same_log,
    a_changed_or_shadowed_header_is_seen,
    a_header_that_answers_has_include_is_seen,
    a_program_that_uses_the_clock_is_not_cached,
];

#[test]
fn printf_keeps_its_place_in_the_output() {
    assert_eq!(run(Command::new(&*CLIENT).arg("printing")), "before\n0 and 1.5,2.0\nafter\n");
}

#[test]
fn pyopencl_agrees_with_numpy() {
    let python = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/venv/bin/python");
    assert!(Path::new(python).exists(), "`scripts/setup test` installs PyOpenCL");
    run(Command::new(python).arg(format!("{TESTS}/against_numpy.py")));
}

#[test]
fn gdb_stops_at_a_line_and_prints_a_variable() {
    let mut gdb = Command::new("gdb");
    gdb.args(["-nx", "-batch"]).env("SPIRL_THREADS", "1");
    for command in
        ["set breakpoint pending on", "break k.cl:3", "ignore 1 2", "run", "print square"]
    {
        gdb.args(["-ex", command]);
    }
    let said = run(gdb.arg("--args").arg(&*CLIENT).arg("debugging"));
    assert!(said.contains("at k.cl:3") && said.contains("$1 = 4"), "{said}");
}
