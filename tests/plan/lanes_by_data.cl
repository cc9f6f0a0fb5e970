// Vectors that fill a register stay as they are, with one lane. Short ones are split across the lanes.
// build: clang+writer -O0
// test: lower --entry bytes --cpu x86-64-v3 --explain
// check: the kernel's own vectors fill the registers
// test: lower --entry bytes --cpu x86-64-v3
// check: @llvm.uadd.sat.v16i8
// not: extractelement
// test: lower --entry points --cpu x86-64-v3 --explain
// check: plan: lanes=8
// A loop that carries too many 64-bit integers gets half the lanes.
// test: lower --entry words --cpu x86-64-v3 --explain
// check: plan: lanes=4
// test: lower --entry words --cpu x86-64-v3 --explain --plan without=halve-lanes
// check: plan: lanes=8
kernel void bytes(global const uchar *in, global uchar16 *out) {
    in += 16 * get_global_id(0);
    out[get_global_id(0)] = add_sat(vload16(0, in), vload16(0, in + 1)) ^ vload16(0, in + 2);
}

kernel void points(global const float4 *in, global float *out) {
    out[get_global_id(0)] = length(in[get_global_id(0)]);
}

kernel void words(global ulong *data, int rounds) {
    ulong state[20];
#pragma unroll
    for (int k = 0; k < 20; k++) state[k] = data[get_global_id(0) + k * get_global_size(0)];
    while (rounds--) {
#pragma unroll
        for (int k = 0; k < 20; k++) state[k] += state[(k + 7) % 20] ^ state[(k + 13) % 20] >> 3;
    }
    data[get_global_id(0)] = state[0];
}
