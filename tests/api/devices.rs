//! `spirl run --device`, on lavapipe with the validation layers on, and `spirl stub`.

use std::process::Command;

use crate::support::{Folder, with_status};

fn shader(source: &str) -> Folder {
    Folder::with_module("comp", &format!("#version 450\n{source}"))
}

/// Standard output and standard error of `spirl run`. The layers write to the first.
fn run(folder: &Folder, options: &str, status: i32) -> [String; 2] {
    let driver = format!("/usr/share/vulkan/icd.d/lvp_icd.{}.json", std::env::consts::ARCH);
    let mut command = folder.command(&format!("run module.spv {options}"));
    command.envs([
        ("VK_ICD_FILENAMES", &*driver),
        ("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"),
        ("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"),
        ("VK_LOADER_LAYERS_DISABLE", "~implicit~"),
        ("MESA_SHADER_CACHE_DISABLE", "true"),
    ]);
    let output = with_status(&mut command, status);
    [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
#[cfg(feature = "vulkan")]
fn constants_of_every_kind_reach_each_device() {
    let folder = shader(
        "layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const bool negate = false;
        layout(constant_id = 2) const double wide = 1.0;
        layout(push_constant) uniform Push { int step; };
        layout(set = 1, binding = 0) uniform Zero { int zero; };
        layout(set = 1, binding = 4) buffer Out { int results[]; };
        layout(set = 1, binding = 4) buffer Again { uint unsigned_results[]; };
        void main() {
            int i = int(gl_GlobalInvocationID.x), value = zero + step * i + int(wide);
            if (i == 0) unsigned_results[i] += 9; else results[i] += negate ? -value : value;
        }",
    );
    for device in ["cpu", "vulkan", "cpu,vulkan"] {
        let options = format!(
            "--device {device} --groups 2 --repeat 2 --spec 0=2 --spec 1=true --spec 2=100 \
            --push i32:3 --bind 1.0=zeros:i32:1 --bind 1.4=zeros:i32:4 --save 1.4=-"
        );
        assert_eq!(run(&folder, &options, 0), ["9 -103 -106 -109\n", ""], "on {device}");
    }
}

#[test]
#[cfg(feature = "vulkan")]
fn differences_are_reported_by_the_shaders_types() {
    // The sub-group size is the one thing that differs by right: lavapipe's is never 1.
    let folder = shader(
        "#extension GL_KHR_shader_subgroup_basic : require
        struct Item { float close; uint exact; float far; };
        layout(binding = 0) buffer Items { Item items[]; };
        void main() {
            uint step = min(gl_SubgroupSize, 2);
            items[1] = Item(1.0 + step * 1e-6, step, step * 0.25);
        }",
    );
    let options = "--device cpu,vulkan --width 1 --groups 1 --bind 0.0=zeros:u8:24";
    let [out, report] = run(&folder, &format!("{options} --rel 1e-5"), 1);
    let expected = "disagree\n  binding 0.0 (Items) at byte 16: cpu 1, vulkan 2\n  \
        binding 0.0 (Items) at byte 20: cpu 0.25, vulkan 0.5\n";
    assert!(out.is_empty() && report.ends_with(expected), "{out}{report}");
    assert!(run(&folder, options, 1)[1].contains("at byte 12"));
}

#[test]
#[cfg(feature = "vulkan")]
fn what_a_device_lacks_is_refused_by_name() {
    let out = "layout(binding = 0) buffer Out { uint result; };";
    for (before, body, options, message) in [
        (
            "layout(local_size_x_id = 0) in;",
            "result = 1;",
            "--spec 0=2048",
            "group size along x, 2048,",
        ),
        ("shared uint big[1 << 20];", "big[result] = 1;", "", "shared memory, 4194304,"),
        ("", "result = 1;", "--offset 1", "an offset"),
        (
            "#extension GL_EXT_shader_realtime_clock : require\n",
            "result = clockRealtime2x32EXT().x;",
            "",
            "the capability ShaderClockKHR",
        ),
    ] {
        let folder = shader(&format!("{before} {out} void main() {{ {body} }}"));
        let options = format!("--device vulkan --groups 1 --bind 0.0=zeros:u32:1 {options}");
        let [out, error] = run(&folder, &options, 1);
        assert!(out.is_empty() && error.contains(message), "{out}{error}");
    }
}

#[test]
#[cfg(feature = "vulkan")]
fn images_reach_each_device() {
    let paint = shader(
        "layout(binding = 0, r32f) uniform image2DArray canvas;
        void main() { ivec3 at = ivec3(gl_WorkGroupID); imageStore(canvas, at, vec4(at.x + 4 * at.z)); }",
    );
    let options = "--groups 2,1,2 --bind 0.0=zeros:f32:2x1x2 --device";
    assert_eq!(run(&paint, &format!("{options} vulkan --save 0.0=-"), 0), ["0 1\n4 5\n", ""]);
    assert_eq!(run(&paint, &format!("{options} cpu,vulkan --save 0.0=layers.npy"), 0), ["", ""]);
    let [_, error] = run(&paint, "--groups 1 --bind 0.0=zeros:f16:1x1x1 --device vulkan", 1);
    assert!(error.contains("it is r32f, and was given r16f"), "{error}");

    let sample = shader(
        "layout(binding = 0) uniform sampler2DArray blended;
        layout(binding = 1) uniform texture2DArray plain;
        layout(binding = 2) uniform sampler nearest;
        layout(binding = 3) buffer Out { float results[]; };
        void main() {
            results[0] = textureLod(blended, vec3(0.5, 0.5, 1), 0).r;
            results[1] = textureLod(sampler2DArray(plain, nearest), vec3(1.25, 0.5, 1), 0).r;
        }",
    );
    sample.write("layers.npy", paint.read("layers.npy"));
    for device in ["vulkan", "cpu,vulkan"] {
        let options = format!(
            "--device {device} --groups 1 --bind 0.0=layers.npy --bind 0.1=layers.npy \
            --bind 0.2=sampler:nearest,mirror --bind 0.3=zeros:f32:2 --save 0.3=-"
        );
        assert_eq!(run(&sample, &options, 0), ["4.5 5\n", ""], "on {device}");
    }
}

#[test]
fn options_for_the_cpu_need_it() {
    run(&shader("void main() {}"), "--device vulkan --groups 1 --checked", 2);
}

const BUFFERS: &str = "layout(set = 1, binding = 0) buffer Grid { float grid[][4]; };
    layout(binding = 2) buffer Unused { uint unused[]; };
    layout(binding = 1) buffer Mixed { int count; float mean; };
    layout(binding = 0) buffer Row { float row[]; };
    void main() { grid[count][0] = row[0]; }";

#[test]
fn a_stub_binds_each_buffer_by_its_type() {
    let folder = shader(BUFFERS);
    let binders = |options: &str| {
        let text = folder.succeed(&format!("stub module.spv {options}"));
        let pattern = r"call void @bindMemRef(\w+)\(ptr %\w+, i32 (\d), i32 (\d)";
        let pattern = regex_lite::Regex::new(pattern).unwrap();
        let calls =
            pattern.captures_iter(&text).map(|it| format!("{}.{} {}", &it[2], &it[3], &it[1]));
        calls.collect::<Vec<_>>().join(", ")
    };
    assert_eq!(binders(""), "0.0 1DFloat, 0.1 1DInt8, 0.2 1DInt32, 1.0 2DFloat");
    assert_eq!(
        binders("--memref 0.1=3:f16 --memref 1.0=1:f32"),
        "0.0 1DFloat, 0.1 3DHalf, 0.2 1DInt32, 1.0 1DFloat"
    );
    assert!(folder.fail("stub module.spv --memref 5.5=1:i8").contains("no buffer at 5.5"));
}

#[test]
fn a_stubs_header_is_c_and_cpp() {
    let folder = shader(BUFFERS);
    folder.succeed("stub module.spv -o first.bc --header first.h");
    folder.succeed("stub module.spv -o second.o --header second.h --name second");
    assert!(
        folder.read("first.bc").starts_with(b"BC")
            && folder.read("second.o").starts_with(b"\x7fELF")
    );
    let source = "#include \"first.h\"\n#include \"second.h\"
        int use(void) { return launch_main(1, 1, 1, 0, 0, 0, 0) + second(1, 1, 1, 0, 0, 0, 0); }\n";
    let source = folder.write("use.c", source);
    for language in ["c", "c++"] {
        let flags = ["-Wall", "-Wpedantic", "-Werror", "-fsyntax-only", "-x", language];
        with_status(Command::new("cc").args(flags).arg(&source), 0);
    }
    for name in ["int", "initVulkan", "'a(); b'", "''"] {
        assert!(folder.fail(&format!("stub module.spv --name {name}")).contains("no free name"));
    }
}

#[test]
fn a_stub_names_what_it_cannot_carry() {
    for (source, message) in [
        (
            "layout(push_constant) uniform Push { int n; }; shared int s; void main() { s = n; }",
            "push constants, Push",
        ),
        (
            "layout(binding = 3, r32i) uniform iimage1D line; void main() { imageStore(line, 0, ivec4(1)); }",
            "0.3, line",
        ),
        (
            "layout(binding = 0) buffer Wide { double wide[]; }; void main() { wide[0] = 1; }",
            "0.0, Wide",
        ),
    ] {
        let error = shader(source).fail("stub module.spv");
        assert!(error.contains(message), "{error}");
    }
}
