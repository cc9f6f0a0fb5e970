// An atomic on a texel is no stray access, whichever image it is in.
// test: run --groups 1 --bind 0.0[0]=zeros:u32:1x2 --bind 0.0[1]=zeros:u32:1x2 --save 0.0[1]=- --checked
// line: 1 3
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 4) in;
layout(binding = 0, r32ui) uniform uimage2D counts[2];
void main() {
    uint i = gl_LocalInvocationIndex;
    imageAtomicAdd(counts[nonuniformEXT(i % 2)], ivec2(i / 2, 0), i);
}
