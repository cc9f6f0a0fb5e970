// test: run --groups 1 --bind 0.0=zeros:u32:2 --save 0.0=- --sub-group-size 32
// line: 32 496
// test: run --groups 1 --bind 0.0=zeros:u32:2 --save 0.0=- --sub-group-size 64
// line: 64 2016
// test: run --groups 1 --bind 0.0=zeros:u32:2 --save 0.0=- --sub-group-size 1
// line: 1 0
// test: run --groups 1 --bind 0.0=zeros:u32:2 --sub-group-size 16 --json
// check: "sub_group_size":16
// test: run --groups 1 --bind 0.0=zeros:u32:2 --sub-group-size 24
// usage: no power of two up to 64
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Out { uint size, sum; };
void main() {
    uint total = subgroupAdd(gl_SubgroupInvocationID);
    if (gl_LocalInvocationIndex == 0) size = gl_SubgroupSize, sum = total;
}
