// A sub-group operation before `break` or `return` has only the invocations that leave in that round.
// build: --target-env=vulkan1.1
// test: run --groups 1 --width 4 --bind 0.0=zeros:u32:16 --save 0.0=- --cpu {cpus}
// line: 2 1 1 2 2 2 2 2 4 4 4 4 2 1 1 2
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Counts { uint counts[]; };

uint count() { return subgroupAdd(1u); }

uint count_alike(uint key) {
  for (;;)
    for (uint round = 0; round < counts.length(); round++)
      if (subgroupBroadcastFirst(key) == key) return count();
}

bool try_count(uint key, out uint result) {
  if (subgroupBroadcastFirst(key) != key) return false;
  result = count();
  return true;
}

void main() {
  uint id = gl_LocalInvocationID.x, key = id % 3;
  for (;;)
    if (subgroupBroadcastFirst(key) == key) {
      counts[id] = subgroupAdd(1u);
      break;
    }
  counts[4 + id] = count_alike(id / 2);
  counts[8 + id] = count();
  uint result;
  while (!try_count(key, result)) {}
  counts[12 + id] = result;
}
