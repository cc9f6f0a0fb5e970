// Each block of an array is a buffer of its own, even when its size is unknown.
// test: translate -O
// check: @buffers = external {{.*}}constant [0 x ptr addrspace(11)]
// count: 2 load ptr addrspace(11)
// count: 2 load float
// test: translate
// check: @textures = external addrspace(2) constant [4 x target("spirv.SignedSampledImage", i32, 1, 0, 0, 0, 1, 0)]
// check: !{i32 5300}
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) readonly buffer Values { float values[]; } buffers[];
layout(binding = 1) uniform isampler2D textures[4];
layout(location = 0) flat in int index;
layout(location = 0) out float sum;
layout(location = 1) out ivec4 texel;
void main() {
    sum = buffers[0].values[0] - buffers[index].values[0];
    texel = texelFetch(textures[nonuniformEXT(index)], ivec2(0), 0);
}
