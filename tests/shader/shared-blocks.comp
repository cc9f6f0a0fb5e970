// The blocks of a work-group are the same memory.
// build: --target-env=vulkan1.2
// test: run --groups 1 --bind 0.0=zeros:u32:2 --save 0.0=-
// line: 1073741824 1065353216
// test: translate
// count: 1 internal addrspace(3) externally_initialized global
#version 450
#extension GL_EXT_shared_memory_block : require
layout(local_size_x = 2) in;
shared Floats { float floats[2]; };
shared Words { uint words[2]; };
layout(binding = 0) buffer Out { uint result[]; };
void main() {
    floats[gl_LocalInvocationIndex] = 1 + gl_LocalInvocationIndex;
    barrier();
    result[gl_LocalInvocationIndex] = words[1 - gl_LocalInvocationIndex];
}
