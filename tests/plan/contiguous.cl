// A 32-bit index is contiguous, whatever its sign, though it could wrap in a larger buffer.
// build: -O0
// build: -O2
// test: run --global 4096 --arg zeros:f32:4200 --arg zeros:f32:4200 --arg i32:3 --explain
// check: no groups
// check: contiguous load from argument 0
// check: contiguous store to argument 1
// not: gather
// not: scatter
// not: tested
//
// With no facts of the buffers, each gang tests its addresses.
// test: lower --explain --cpu {x86-64-v3|x86-64-v4}
// check: tested load from argument 0, 4 bytes apart
// not: gather
kernel void shift(global float *in, global float *out, uint by) {
    int i = get_global_id(0);
    out[(uint)i + by] = in[i];
}
