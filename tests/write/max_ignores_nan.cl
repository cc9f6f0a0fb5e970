// OpenCL leaves this open, and other compilers give the number.
// build: writer
// test: run --global 1 --arg zeros:f32:4 --arg f32:nan --save 0=-
// near: 0 2 2 3 3
kernel void bound(global float *out, float odd) {
  out[0] = max(odd, 2.0f), out[1] = max(2.0f, odd);
  vstore2(min((float2)(odd, 3), (float2)(3, odd)), 1, out);
}
