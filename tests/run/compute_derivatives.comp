// A quad is 2×2 invocations of the group.
// test: run --groups 1 --bind 0.0=zeros:f32:2x8 --save 0.0=- {--width=4|--width=16}
// line: 1 1 5 5 1 1 5 5
// line: 10 10 10 10 10 10 10 10
#version 450
#extension GL_NV_compute_shader_derivatives : require
layout(local_size_x = 4, local_size_y = 2) in;
layout(derivative_group_quadsNV) in;
layout(binding = 0) buffer Out { float across[8], down[8]; };

void main() {
    vec2 at = gl_LocalInvocationID.xy;
    float value = at.x * at.x + 10 * at.y;
    across[gl_LocalInvocationIndex] = dFdxFine(value);
    down[gl_LocalInvocationIndex] = dFdyFine(value);
}
