// The group size and an array's length follow --spec, through WorkgroupSize and through LocalSizeId.
// build: --target-env=vulkan1.1
// build: --target-env=vulkan1.3
// test: inspect
// line: group size: 1,2,1
// check: local memory: 12 bytes
// check: 7: f32 gain = 0.5
// test: inspect --spec 3=32 --spec 7=-1e3
// line: group size: 32,2,1
// check: local memory: 260 bytes
// check: 7: f32 gain = -1000.0
// test: inspect --spec 3=wide
// error: specialisation constant 3 takes a 32-bit integer, not "wide"
// test: inspect --spec 4=1
// error: the module has no specialisation constant 4; it has 3, 7
#version 450

layout(local_size_x_id = 3, local_size_y = 2) in;
layout(constant_id = 7) const float gain = 0.5;
shared float tile[gl_WorkGroupSize.x * gl_WorkGroupSize.y + 1];

void main() { tile[gl_LocalInvocationIndex] = gain; }
