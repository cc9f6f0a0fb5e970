//! Uses the library from C, as it is installed: through pkg-config and the committed header.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

const CRATE: &str = env!("CARGO_MANIFEST_DIR");
const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../spirv-samples/");
const EXAMPLE_OUTPUT: &str =
    "sum takes global int*, global int*, local int*\nthe sum of 1 to 1024 is 524800\n";

/// The output of a command that must succeed, and write nothing to standard error.
fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && errors.is_empty(),
        "{command:?}: {}\n{errors}",
        output.status
    );
    String::from_utf8(output.stdout).unwrap()
}

fn library() -> PathBuf {
    env::current_exe().unwrap().with_file_name("libspirl_c.so")
}

/// A folder that is laid out as `make install` does it.
static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("c-api");
    if prefix.exists() {
        fs::remove_dir_all(&prefix).unwrap();
    }
    fs::create_dir_all(prefix.join("lib/pkgconfig")).unwrap();
    fs::copy(format!("{CRATE}/spirl.pc"), prefix.join("lib/pkgconfig/spirl.pc")).unwrap();
    symlink(format!("{CRATE}/include"), prefix.join("include")).unwrap();
    // As in a release build. Valgrind 3.19 gives up on the DWARF 5 in LLVM's archives.
    let installed = prefix.join("lib/libspirl_c.so");
    succeed(Command::new("strip").arg("--strip-debug").arg(library()).arg("-o").arg(installed));
    prefix
});

/// Asks in the prefix, so that the paths in the answer are relative and need no quoting.
fn pkg_config(options: &[&str]) -> String {
    let mut command = Command::new("pkg-config");
    succeed(command.args(options).arg("lib/pkgconfig/spirl.pc").current_dir(&*PREFIX))
}

fn compile(name: &str, sources: &[&str]) -> PathBuf {
    let mut compiler = Command::new("cc");
    compiler.args(sources.iter().map(|source| format!("{CRATE}/{source}")));
    compiler.args(["-std=c11", "-Wall", "-Wextra", "-Werror", "-rdynamic", "-pthread"]);
    compiler.arg(format!("-DSAMPLES=\"{SAMPLES}\""));
    compiler.arg(concat!("-DVERSION=\"", env!("CARGO_PKG_VERSION"), "\""));
    compiler.args(pkg_config(&["--cflags", "--libs"]).split_whitespace());
    succeed(compiler.args(["-ldl", "-o", name]).current_dir(&*PREFIX));
    PREFIX.join(name)
}

static EXAMPLE: LazyLock<PathBuf> = LazyLock::new(|| compile("example", &["examples/runtime.c"]));
static CLIENT: LazyLock<PathBuf> = LazyLock::new(|| {
    compile("client", &["tests/client/main.c", "tests/client/modules.c", "tests/client/launches.c"])
});

fn run(command: &mut Command) -> String {
    succeed(command.env("LD_LIBRARY_PATH", PREFIX.join("lib")))
}

/// Runs a case of the client, which must print nothing.
fn run_case(name: &str, preload: &str) {
    let folder = tempfile::tempdir().unwrap();
    for module in ["apply", "table", "triple"] {
        let mut assembler = Command::new("spirv-as");
        assembler.args(["--target-env", "spv1.2", &format!("{CRATE}/tests/data/{module}.spvasm")]);
        succeed(assembler.arg("-o").arg(folder.path().join(format!("{module}.spv"))));
    }
    let mut client = Command::new(&*CLIENT);
    assert_eq!(run(client.arg(name).env("LD_PRELOAD", preload).current_dir(&folder)), "");
}

/// Each name is a `CASE` of the client.
macro_rules! cases {
    ($($name:ident),* $(,)?) => {$(
        #[test]
        fn $name() {
            run_case(stringify!($name), "");
        }
    )*};
}

cases![
    a_module_describes_itself,
    each_failure_has_a_status_and_a_message,
    options_may_be_older_or_newer_than_the_library,
    an_allow_list_refuses_what_it_lacks,
    a_module_translates_in_each_form_and_dialect,
    a_kernel_lowers_for_another_cpu,
    a_kernel_runs_on_the_runtimes_threads,
    a_wrong_launch_is_refused,
    a_range_is_right_or_refused,
    null_handles_are_refused,
    a_lack_of_memory_or_threads_is_an_error,
    an_import_is_the_hosts_only_if_that_names_it,
    a_linked_definition_comes_before_the_hosts,
    a_bare_function_prints_through_its_program,
    images_have_one_layout_for_both_ways_to_launch,
    a_shaders_parameters_have_bindings,
];

/// It is the one that clang 15 brings.
#[test]
fn another_llvm_works_beside_ours() {
    run_case("another_llvm_works_beside_ours", "libLLVM-15.so.1");
}

#[test]
fn the_example_runs() {
    assert_eq!(run(Command::new(&*EXAMPLE).arg(format!("{SAMPLES}sum.spv"))), EXAMPLE_OUTPUT);
}

/// Valgrind reports a CPU without AVX-512, so the example compiles for what it can run.
#[test]
fn the_example_is_clean_under_valgrind() {
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--quiet", "--error-exitcode=1", "--leak-check=full"]);
    assert_eq!(run(valgrind.arg(&*EXAMPLE).arg(format!("{SAMPLES}sum.spv"))), EXAMPLE_OUTPUT);
}

#[test]
fn the_header_is_what_cbindgen_writes() {
    let mut cbindgen = Command::new("cbindgen");
    let written = succeed(
        cbindgen.args(["--quiet", "--config", "cbindgen.toml", "src/lib.rs"]).current_dir(CRATE),
    );
    assert!(written == include_str!("../include/spirl.h"), "run `make header`");
}

#[test]
fn the_header_is_also_c99_and_c_plus_plus() {
    for (language, standard) in [("c", "-std=c99"), ("c++", "-std=c++20")] {
        let mut compiler = Command::new("cc");
        compiler.args(["-fsyntax-only", "-Wall", "-pedantic", standard, "-x", language]);
        succeed(compiler.arg(format!("{CRATE}/include/spirl.h")));
    }
}

#[test]
fn it_exports_the_headers_functions_and_nothing_else() {
    let mut nm = Command::new("nm");
    let symbols = succeed(nm.args(["--dynamic", "--defined-only", "-j"]).arg(library()));
    assert!(symbols.contains("spirl_module_load"));
    for symbol in symbols.lines() {
        let is_declared = include_str!("../include/spirl.h").contains(&format!("{symbol}("));
        assert!(symbol.starts_with("spirl_") && is_declared, "{symbol}");
    }
}

#[test]
fn pkg_config_knows_the_version() {
    assert_eq!(pkg_config(&["--modversion"]).trim(), env!("CARGO_PKG_VERSION"));
}
