#version 450
// Work-items that meet at a texel each count.
// test: run --groups 5 --bind 0.0=image:zeros:u32:2x2 --save 0.0=- --width {1|8}
// line: 14 13
// line: 13 0
layout(local_size_x = 8) in;

layout(binding = 0, r32ui) uniform uimage2D counts;

void main() {
    uint bin = gl_GlobalInvocationID.x % 3;
    imageAtomicAdd(counts, ivec2(bin & 1, bin >> 1), 1);
}
