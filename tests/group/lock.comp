// Sub-groups keep their lanes in lockstep, so a lock must be released inside the loop that waits for it.
// build: --target-env=vulkan1.1
// test: run --groups 1 --width 4 --bind 0.0=zeros:u32:3 --save 0.0=- --checked --steps 1000
// line: 0 32 28
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 8) in;
layout(binding = 0) coherent buffer Guarded { uint lock, first, second; };

void main() {
  uint size = subgroupAdd(1u);
  for (bool done = false; !done;)
    if (atomicCompSwap(lock, 0, 1) == 0) {
      first += size;
      memoryBarrierBuffer();
      atomicExchange(lock, 0);
      done = true;
    }
  for (;;)
    if (atomicCompSwap(lock, 0, 1) == 0) {
      second += gl_LocalInvocationIndex;
      memoryBarrierBuffer();
      atomicExchange(lock, 0);
      break;
    }
}
