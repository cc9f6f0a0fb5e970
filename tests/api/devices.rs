//! `spirl run --device`, on lavapipe with the validation layers on.

use crate::support::{Folder, shader, with_status};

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

/// A device's weights have 8 bits.
#[test]
#[cfg(feature = "vulkan")]
fn levels_filters_and_borders_agree_with_a_device() {
    let folder = shader(
        "layout(local_size_x = 64) in;
        layout(binding = 0) uniform sampler2D picture;
        layout(binding = 1) buffer Out { vec4 result[]; };
        void main() {
            float i = gl_LocalInvocationIndex;
            vec2 at = vec2(i * 0.0613 - 1.3, 2.1 - i * 0.0471);
            int level = int(i) % 3;
            result[int(i)] = vec4(
                textureLod(picture, at, i * 0.0571 - 0.4).r,
                textureGrad(picture, at, vec2(exp2(level - 3), 0), vec2(0)).r,
                texelFetch(picture, ivec2(1, 0), level).r,
                textureSize(picture, 1).y + 10 * textureQueryLevels(picture));
        }",
    );
    folder.write("texels.npy", texels("6x8"));
    for sampler in [
        "linear,repeat",
        "linear,mirror,y=clamp,border=white",
        "nearest,clamp-to-edge,min=linear,bias=0.25",
        "linear,clamp,mip=nearest,min-lod=0.75,max-lod=2",
    ] {
        let images = format!("--bind 0.0=mips:texels.npy --bind 0.0=sampler:{sampler}");
        let rest = "--groups 1 --bind 0.1=zeros:f32:256 --device cpu,vulkan --abs 0.02";
        assert_eq!(run(&folder, &format!("{images} {rest}"), 0), ["", ""], "{sampler}");
    }
}

/// A `.npy` file of floats from 0 to 1, in this shape.
#[cfg(feature = "vulkan")]
fn texels(shape: &str) -> Vec<u8> {
    let paint = shader(
        "layout(binding = 0) buffer Out { float texels[]; };
        void main() { for (int k = 0; k < texels.length(); k++) texels[k] = fract(k * 0.37); }",
    );
    run(&paint, &format!("--groups 1 --bind 0.0=zeros:f32:{shape} --save 0.0=texels.npy"), 0);
    paint.read("texels.npy")
}

/// Samples `picture` in 256 invocations, on both devices. `towards` runs over a sphere.
#[cfg(feature = "vulkan")]
fn agrees(declaration: &str, shape: &str, samplers: &[&str], samples: &str) {
    let folder = shader(&format!(
        "layout(local_size_x = 64) in;
        {declaration};
        layout(binding = 1) buffer Out {{ vec4 result[]; }};
        void main() {{
            float i = gl_GlobalInvocationID.x, z = (i + 0.37) / 128 - 1, depth = fract(i * 0.1173 + 0.003);
            vec3 towards = vec3(sqrt(1 - z * z) * vec2(cos(i * 2.4), sin(i * 2.4)), z);
            result[int(i)] = {samples};
        }}"
    ));
    folder.write("texels.npy", texels(shape));
    let binding = if declaration.contains("binding = 2") { 2 } else { 0 };
    for sampler in samplers {
        let images = format!("--bind 0.0=mips:texels.npy --bind 0.{binding}=sampler:{sampler}");
        let rest = "--groups 4 --bind 0.1=zeros:f32:1024 --device cpu,vulkan --abs 0.02";
        assert_eq!(run(&folder, &format!("{images} {rest}"), 0), ["", ""], "{samples} {sampler}");
    }
}

#[test]
#[cfg(feature = "vulkan")]
fn cubes_agree_with_a_device() {
    let (declare, samplers) = ("layout(binding = 0) uniform", ["nearest,repeat", "linear,clamp"]);
    let levels = "vec4(textureLod(picture, towards, 0).r, textureLod(picture, towards, depth * 3).r, \
        textureSize(picture, 1))";
    agrees(&format!("{declare} samplerCube picture"), "6x8x8", &samplers, levels);
    let gather = "textureGather(picture, vec4(towards, int(i) % 3))";
    agrees(&format!("{declare} samplerCubeArray picture"), "12x4x4", &samplers[..1], gather);
}

#[test]
#[cfg(feature = "vulkan")]
fn depth_comparisons_agree_with_a_device() {
    let samplers = [
        "linear,repeat",
        "nearest,clamp,border=white,compare=greater",
        "linear,mirror,compare=not-equal",
    ];
    let declare = "layout(binding = 0) uniform";
    let plain = "vec4(textureLod(picture, vec3(towards.xy * 1.3, depth), z + 1), \
        textureProjLod(picture, vec4(towards.xy, depth, 1.7), 0), \
        textureLodOffset(picture, vec3(towards.xy, depth), 0, ivec2(1, -2)), 0)";
    agrees(&format!("{declare} sampler2DShadow picture"), "6x8", &samplers, plain);
    let gather = "textureGather(picture, towards, depth)";
    agrees(&format!("{declare} samplerCubeShadow picture"), "6x4x4", &samplers[..2], gather);
    let apart =
        format!("{declare} texture2DArray picture; layout(binding = 2) uniform samplerShadow how");
    let layers = "textureGather(sampler2DArrayShadow(picture, how), towards + 1, depth)";
    agrees(&apart, "3x4x5", &samplers, layers);
}
