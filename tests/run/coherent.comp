// A loop that waits on coherent memory reads it in every round, be it a buffer or an image.
// build: --target-env=vulkan1.2
// build: --target-env=vulkan1.2 -DMODEL
// test: lower --explain
// line: width 1, because a loop waits on an atomic, and lanes in lockstep could wait for each other
// test: lower
// check: load volatile i32
// check: load volatile
#version 450
#ifdef MODEL
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
#endif
layout(local_size_x = 8) in;
layout(binding = 0) coherent buffer Flags { uint flags[]; };
layout(binding = 1, r32ui) uniform coherent uimage2D image;

void main() {
  uint id = gl_GlobalInvocationID.x;
  while (flags[id] == 0) {}
  while (imageLoad(image, ivec2(id, 0)).x == 0) {}
  flags[id + 8] = 1;
}
