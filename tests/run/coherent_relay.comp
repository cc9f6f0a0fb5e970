// A wait on coherent memory is seen even if the value goes through a private array.
// build: --target-env=vulkan1.2
// test: lower --explain
// line: width 1, because a loop waits on an atomic, and lanes in lockstep could wait for each other
// test: run --groups 1 --width 8 --bind 0.0=zeros:u32:11 --save 0.0=-
// line: 0 0 0 1 2 3 4 5 6 7 8
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) coherent buffer Relay { uint to, from, flags[]; };

void main() {
  uint id = gl_LocalInvocationIndex, seen[64], stored = to % 64, loaded = from % 64;
  do {
    seen[stored] = flags[id];
  } while (seen[loaded] != id);
  flags[id + 1] = id + 1;
}
