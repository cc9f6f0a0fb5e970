// An id that is cut into a row and a column needs no gather or scatter, with or without a mask.
// input: ramp.npy i32 0..128
// test: lower --entry tile --local 16 --cpu {x86-64-v3|znver4} --explain -o tile.o
// check: patterned load from argument 0
// check: patterned store to argument 1
// not: not affine
// test: run --entry tile --global 16 --local 16 --arg ramp.npy --arg zeros:i32:20 --arg i32:16 --save 1=- --cpu {cpus}
// line: 0 1 2 3 0 30 31 32 33 0 60 61 62 63 0 90 91 92 93 0
// test: run --entry tile --global 16 --local 16 --arg ramp.npy --arg zeros:i32:20 --arg i32:3 --save 1=- --cpu {cpus}
// line: 0 1 2 0 0 30 31 32 0 0 60 61 62 0 0 90 91 92 0 0
kernel void tile(global const int *from, global int *to, int columns) {
  size_t row = get_local_id(0) / 4, column = get_local_id(0) % 4;
  if (column < columns) to[row * 5 + column] = from[row * 30 + column];
}

// Lanes that share their data load it once. An offset that cuts the pairs leaves no pattern.
// test: run --entry pairs --global 32 --arg ramp.npy --arg zeros:i32:32 --width 8 --explain --save 1=- --cpu {cpus}
// line: 1 1 5 5 9 9 13 13 17 17 21 21 25 25 29 29 33 33 37 37 41 41 45 45 49 49 53 53 57 57 61 61
// test: run --entry pairs --global 8 --offset 1 --arg ramp.npy --arg zeros:i32:9 --width 8 --save 1=- --cpu {cpus}
// line: 0 1 5 5 9 9 13 13 17
kernel void pairs(global const int *from, global int *to) {
  size_t x = get_global_id(0);
  to[x] = from[x & ~1ul] + from[x | 1];
}

// A loop whose step leaves the low bits alone keeps the pattern, and another does not.
// test: run --entry steps --global 8 --local 8 --arg ramp.npy --arg zeros:i32:8 --arg i32:3 --save 1=- --width {1|8} --cpu {cpus}
// line: 1204 1205 1207 1208 1510 1511 1513 1514
kernel void steps(global const int *from, global int *to, int rounds) {
  uint id = get_local_id(0), sum = 0;
#pragma nounroll
  for (uint round = 0, even = id, odd = id; round < rounds; round++, even += 16, odd += 3)
    sum += 100 * from[even / 4] + from[odd / 2];
  to[id] = sum;
}

// Bytes follow a pattern on a CPU that cannot mask them too.
// input: bytes.npy u8 1..9
// test: run --entry chroma --global 8 --arg bytes.npy --arg zeros:i32:8 --width 8 --explain --save 1=- --cpu {cpus}
// check: patterned load from argument 0
// line: 1 1 3 3 5 5 7 7
kernel void chroma(global const uchar *from, global int *to) {
  to[get_global_id(0)] = from[get_global_id(0) & ~1ul];
}
