// That one component has no bit in common with a mask says nothing of the others.
// build: -O0
// input: ramp.npy u32 0..16
// test: run --global 8 --arg ramp.npy --save 0=- --width {1|4|8} --cpu {cpus}
// line: 1 1 3 3 5 5 7 7 9 9 11 11 13 13 15 15
kernel void make_odd(global uint2 *data) {
  uint2 pair = data[get_global_id(0)];
  if (pair.x & 1) __builtin_unreachable();
  data[get_global_id(0)] = pair | 1;
}
