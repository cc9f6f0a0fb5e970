#version 450
// A shader samples, fetches and gathers, through a combined sampler and through a separate one.
// input: grey.npy f32:2x2 1 2 3 4
// test: run --groups 1 --bind 0.0=image:grey.npy --bind 0.1=image:grey.npy --bind 0.2=sampler:nearest,mirror --bind 0.3=zeros:f32:4x4 --save 0.3=- --width {1|4}
// line: 2.5 1.5 3 4
// line: 2 1 1 2
// line: 2 3 4 0
// line: 3 4 2 1
layout(local_size_x = 4) in;

layout(binding = 0) uniform sampler2D combined;
layout(binding = 1) uniform texture2D separate;
layout(binding = 2) uniform sampler mirror;
layout(binding = 3) buffer Results { float results[4][4]; };

const vec2 POINTS[4] = {vec2(0.5), vec2(0, 0.25), vec2(1.25, -0.25), vec2(0.75)};

void main() {
    int i = int(gl_LocalInvocationIndex);
    int width = textureSize(combined, 0).x;
    results[0][i] = textureLod(combined, POINTS[i], 3).r;
    results[1][i] = textureLod(sampler2D(separate, mirror), vec2(0.5 * i - 0.75, 0.25), 0).r;
    results[2][i] = texelFetch(combined, ivec2((i + 1) % width, (i + 1) / width), 0).r;
    results[3][i] = textureGather(combined, vec2(0.5))[i];
}
