// Where all components meet the same operations, short vectors move without shuffles.
// input: ramp.npy f32 0..128
// test: lower --entry scale --explain --cpu {x86-64-v3|x86-64-v4} -o scale.o
// check: contiguous load from argument 0
// not: strided
// test: run --entry scale --global 16 --arg ramp.npy --arg zeros:f32:33 --arg i32:11 --save 1=- --width {1|4|8} --cpu {cpus}
// line: 0 10 200 6 40 500 12 70 800 18 100 1100 24 130 1400 30 160 1700 36 190 2000 42 220 2300 48 250 2600 54 280 2900 60 310 3200
kernel void scale(global const float *from, global float *to, int count) {
  size_t i = get_global_id(0);
  if (i < count) vstore3(vload3(i, from) * (float3)(2, 10, 100), i, to);
}

// That holds for bytes too, which move as words.
// input: bytes.npy u8 0..48
// test: run --entry grow --global 8 --arg bytes.npy --arg i32:5 --save 0=- --width {1|4|8} --cpu {cpus}
// line: 0 2 3 5 6 8 9 11 12 14 15 17 18 20 21 23 24 26 27 29 30 32 33 35 36 38 39 41 42 44 45 47 48 50 51 53 54 56 57 59 40 41 42 43 44 45 46 47
// test: lower --entry grow --explain --cpu x86-64-v3 -o grow.o
// not: strided
kernel void grow(global uchar8 *data, int count) {
  size_t i = get_global_id(0);
  if (i < count) data[i] = convert_uchar8((convert_int8(data[i]) * 3 + 1) / 2);
}

// And it holds through a loop that all lanes take together.
// test: run --entry sum --global 8 --arg ramp.npy --arg zeros:f32:16 --arg i32:3 --save 1=- --width {1|4|8} --cpu {cpus}
// line: 80 83 86 89 92 95 98 101 104 107 110 113 116 119 122 125
// test: lower --entry sum --explain --cpu x86-64-v3 -o sum.o
// not: strided
kernel void sum(global const float2 *from, global float2 *to, int rounds) {
  float2 sum = 0;
  for (int round = 0; round < rounds; round++) sum += round * from[round * 8 + get_global_id(0)];
  to[get_global_id(0)] = sum;
}

// A value of each lane's own, a swap, another reader and a loop that lanes leave apart all need the
// components in their lanes.
// test: run --entry own --global 4 --arg ramp.npy --save 0=- --width 4 --cpu {cpus}
// check: 0 0 2 3 8 10 18 21 8
kernel void own(global float2 *data) { data[get_global_id(0)] *= (float)get_global_id(0); }

// test: run --entry swap --global 4 --arg ramp.npy --save 0=- --width 4 --cpu {cpus}
// check: 1 1 5 5 9 9 13 13 8
kernel void swap(global float2 *data) { data[get_global_id(0)] += data[get_global_id(0)].yx; }

// test: run --entry peek --global 4 --arg ramp.npy --arg zeros:f32:4 --save 1=- --width 4 --cpu {cpus}
// line: 2 6 10 14
kernel void peek(global float2 *data, global float *seen) {
  seen[get_global_id(0)] = (data[get_global_id(0)] *= 2).y;
}

// test: run --entry apart --global 4 --arg ramp.npy --save 0=- --width 4 --cpu {cpus}
// check: 0 1 4 6 16 20 48 56 8
kernel void apart(global float2 *data) {
  float2 value = data[get_global_id(0)];
  for (int round = 0; round < get_global_id(0); round++) value *= 2;
  data[get_global_id(0)] = value;
}
