// Every group finds its memory cleared, though the group before wrote there.
// build: --target-env=vulkan1.3
// build: --target-env=vulkan1.3 -g
// test: run --groups 3 --threads 1 --bind 0.0=zeros:u32:6 --save 0.0=- {--width=1|--width=8|--checked}
// line: 2 1 2 1 2 1
#version 450
#extension GL_EXT_null_initializer : require
layout(local_size_x = 2) in;
shared uint sums[2] = {};
layout(binding = 0) buffer Out { uint result[]; };
void main() {
    sums[gl_LocalInvocationIndex] += 1 + gl_LocalInvocationIndex;
    barrier();
    result[gl_GlobalInvocationID.x] = sums[1 - gl_LocalInvocationIndex];
}
