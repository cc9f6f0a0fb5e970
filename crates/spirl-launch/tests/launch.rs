//! Uses the library as host programs do, from C and from MLIR, on the CPU and on lavapipe.
//!
//! The validation layers are on. They write to standard output, of which every test checks the whole.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use spirl::{Module, Specialization, StubOptions};

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

static LIBRARY: LazyLock<PathBuf> =
    LazyLock::new(|| env::current_exe().unwrap().with_file_name("libspirl_launch.so"));

/// Holds the modules, their stubs, the C client and the stand-in for the loader.
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("launch");
    fs::create_dir_all(folder.join("pretend")).unwrap();
    let run = |line: &str| succeed(shell(line).current_dir(&folder));
    run(r#"cp "$CRATE"/../../spirv-samples/*.spv ."#);
    run(
        r#"for it in alias cube; do glslc --target-env=vulkan1.1 "$DATA/$it.comp" -o $it.spv; done"#,
    );
    let load =
        |name| Module::parse(&fs::read(folder.join(format!("{name}.spv"))).unwrap()).unwrap();
    let triple = load("scale").specialize(Specialization::default().set(0, 3)).unwrap();
    let stubs = ["alias", "cube", "scale"].map(|name| (name, load(name)));
    for (name, module) in
        stubs.into_iter().chain([("triple", triple), ("_mlir_ciface_scale", load("scale"))])
    {
        let mut options = StubOptions::default();
        options.name = Some(name.into());
        let stub = module.stub(&options).unwrap();
        let forms = [("o", stub.object), ("bc", stub.bitcode), ("h", stub.header.into())];
        for (suffix, bytes) in forms {
            fs::write(folder.join(name).with_extension(suffix), bytes).unwrap();
        }
    }
    run(r#"cc -Wall -Wextra -Werror -shared -fPIC "$DATA/loader.c" -o pretend/libvulkan.so.1"#);
    run(r#"cc -std=gnu11 -Wall -Wextra -Werror -pthread -I. -I"$CRATE/include" "$DATA/client.c" \
        alias.o cube.o scale.o triple.o "$LIBRARY" -o client"#);
    folder
});

fn shell(line: &str) -> Command {
    let mut command = Command::new("bash");
    command.args(["-euo", "pipefail", "-c", line]);
    command
        .env("CRATE", CRATE)
        .env("DATA", format!("{CRATE}/tests/data"))
        .env("LIBRARY", &*LIBRARY);
    command
}

/// Runs a command that must succeed, and gives its standard output and standard error.
fn succeed(command: &mut Command) -> [String; 2] {
    let output = command.output().unwrap();
    let [out, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?}: {}\n{out}{errors}", output.status);
    [out, errors]
}

/// A command that finds lavapipe as the only driver. `pretend` is for `data/loader.c`.
fn host(line: &str, device: &str, pretend: &str) -> Command {
    let driver = format!("/usr/share/vulkan/icd.d/lvp_icd.{}.json", env::consts::ARCH);
    let libraries =
        if pretend.is_empty() { OsString::new() } else { FOLDER.join("pretend").into() };
    let mut command = shell(line);
    command.current_dir(&*FOLDER).env("LD_LIBRARY_PATH", libraries).envs([
        ("SPIRL_DEVICE", device),
        ("SPIRL_CACHE", "off"),
        ("PRETEND", pretend),
        ("VK_ICD_FILENAMES", &driver),
        ("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"),
        ("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"),
        ("VK_LOADER_LAYERS_DISABLE", "~implicit~"),
        ("MESA_SHADER_CACHE_DISABLE", "true"),
    ]);
    command
}

/// Runs a case of the C client, which must end on that device and print that many messages.
fn client(case: &str, device: &str, pretend: &str, name: &str, messages: usize) {
    let [out, errors] = succeed(&mut host(&format!("./client {case}"), device, pretend));
    assert!(out.starts_with(name) && out.lines().count() == 1, "{out}");
    let ours = errors.lines().filter(|line| line.starts_with("spirl-launch: "));
    assert_eq!(ours.count(), messages, "{errors}");
}

/// Each case runs in place, in memory that a Vulkan device shares, and through staging buffers.
macro_rules! cases {
    ($($case:ident: $messages:literal),* $(,)?) => {$(
        #[test]
        fn $case() {
            client(stringify!($case), "cpu", "", "cpu", $messages);
            client(stringify!($case), "vulkan", "", "llvmpipe", $messages);
            client(stringify!($case), "", "gpu", "pretend GPU", $messages);
        }
    )*};
}

cases! {
    stubs_link_together: 0,
    offsets_and_strides_are_honoured: 0,
    one_memref_at_two_bindings_aliases: 0,
    a_write_that_a_copy_would_miss_fails: 3,
    narrow_elements_fill_up_a_word: 0,
    threads_launch_at_once: 0,
    failures_leave_the_buffers: 9,
    mgpu_calls_launch_and_fail: 2,
    huge_ranges_and_wrong_handles_are_refused: 8,
}

#[test]
fn vulkan_fails_cleanly() {
    client("vulkan_refuses_what_it_cannot_do", "vulkan", "", "llvmpipe", 2);
    client("a_lost_device_fails_until_released", "vulkan", "lost", "llvmpipe", 2);
}

#[test]
fn without_a_gpu_the_default_is_the_cpu() {
    client("stubs_link_together", "", "", "cpu", 0);
    let mut without_driver = host("VK_ICD_FILENAMES=absent ./client stubs_link_together", "", "");
    assert_eq!(succeed(&mut without_driver), ["cpu\n", ""]);
}

#[test]
fn a_device_that_was_asked_for_is_never_replaced() {
    for (device, message) in [("vulkan", "no Vulkan driver"), ("gpu", "not cpu or vulkan")] {
        let line = "VK_ICD_FILENAMES=absent ./client no_device_is_a_failure";
        let [_, errors] = succeed(&mut host(line, device, ""));
        assert!(errors.contains(message), "{errors}");
    }
}

#[test]
fn the_validation_layers_would_speak() {
    let [out, _] = succeed(&mut host("./client stubs_link_together", "vulkan", "leak"));
    assert!(out.contains("VUID-vkDestroyDevice-device"), "{out}");
}

fn prints_on_both_devices(line: &str, expected: &str) {
    for device in ["cpu", "vulkan"] {
        assert_eq!(succeed(&mut host(line, device, "")), [expected, ""], "on {device}");
    }
}

/// 6 × 100 + 2 × (1 + 4 + 9 + 16 + 25 + 36).
const SUM_OF_SQUARES: &str = "782\n";

#[test]
fn mlir_22_launches() {
    let line = r#"mlir-opt-22 "$DATA/squares.mlir" --convert-scf-to-cf --test-vulkan-runner-pipeline \
        --reconcile-unrealized-casts | mlir-runner-22 --entry-point-result=i32 --shared-libs="$LIBRARY""#;
    prints_on_both_devices(line, SUM_OF_SQUARES);
}

#[test]
fn mlir_19_launches() {
    let line = r#"mlir-opt-19 "$DATA/squares.mlir" --convert-gpu-to-spirv --spirv-lower-abi-attrs \
        --spirv-update-vce --convert-gpu-launch-to-vulkan-launch --convert-scf-to-cf \
        --finalize-memref-to-llvm --llvm-request-c-wrappers --convert-func-to-llvm \
        --reconcile-unrealized-casts --launch-func-to-vulkan |
        mlir-cpu-runner-19 --entry-point-result=i32 --shared-libs="$LIBRARY""#;
    prints_on_both_devices(line, SUM_OF_SQUARES);
}

#[test]
fn a_stub_completes_a_program_of_mlir() {
    let build = r#"mlir-opt-22 "$DATA/host.mlir" --convert-to-llvm --reconcile-unrealized-casts |
        mlir-translate-22 --mlir-to-llvmir -o host.ll
        clang-22 -Wno-override-module host.ll _mlir_ciface_scale.bc "$LIBRARY" -o host"#;
    succeed(shell(build).current_dir(&*FOLDER));
    prints_on_both_devices("./host || echo $?", "12\n");
}
