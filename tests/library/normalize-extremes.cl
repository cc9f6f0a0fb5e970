// A small component survives beside one whose square overflows: 2^-70 / 2^70 is a denormal, 512 as bits.
// input: one.npy f32 1
// test: run --global 1 --arg one.npy --arg zeros:u32:2 --save 1=- --cpu {cpus}
// line: 1065353216 512
kernel void k(global float *one, global uint2 *bits) {
  *bits = as_uint2(normalize((float2)(0x1p70f, 0x1p-70f) * *one));
}
