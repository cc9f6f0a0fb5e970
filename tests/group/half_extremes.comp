// Where a CPU has no arithmetic on halves, LLVM takes their minimum and maximum from the C library.
// build: --target-env=vulkan1.1
// input: halves.npy f16 3 -1 7 2
// test: run --groups 1 --width 4 --bind 0.0=halves.npy --save 0.0=- --cpu {cpus}
// line: -4 -4 0 0
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Halves { float16_t halves[]; };

void main() {
  float16_t own = halves[gl_LocalInvocationID.x];
  halves[gl_LocalInvocationID.x] = subgroupInclusiveMax(own) * -subgroupMin(own) - subgroupMax(own);
}
