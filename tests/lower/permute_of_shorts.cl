// Indices are words, and a permute of shorts uses only the first half of a vector of them.
// input: triples.npy i16 0..64
// test: run --entry across_lanes --global 16 --local 16 --arg triples.npy --arg zeros:i64:16 --save 0=- --cpu {cpus}
// check: 4 5 6 0 0 1 2 0 12 13 14 0 8 9 10 0 20 21 22 0
// input: eight.npy i16 10..18
// input: indices.npy i32 7 6 5 4 11 10 9 8 0*8
// test: run --entry within_vector --global 1 --width 1 --arg eight.npy --arg indices.npy --save 0=- --cpu {cpus}
// line: 17 16 15 14 13 12 11 10
// test: lower --entry across_lanes --local 16 --cpu x86-64-v4 --explain -o code.o
// check: region 0
// test: lower --entry within_vector --width 1 --cpu x86-64-v4 --explain -o code.o
// check: region 0
kernel void across_lanes(global short3 *triples, global const long *zeros) {
  size_t id = get_global_id(0);
  uint partner = (get_sub_group_local_id() ^ 1) + (uint)zeros[id];
  short3 own = triples[id];
  triples[id] = (short3)(sub_group_shuffle(own.x, partner), sub_group_shuffle(own.y, partner),
                         sub_group_shuffle(own.z, partner));
}

kernel void within_vector(global short8 *values, global uint16 *indices) {
  size_t id = get_global_id(0);
  short8 v = values[id];
  uint16 i = indices[id] &= 7;
  values[id] = (short8)(v[i.s0], v[i.s1], v[i.s2], v[i.s3], v[i.s4], v[i.s5], v[i.s6], v[i.s7]);
}
