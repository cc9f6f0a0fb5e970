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
// What is spilt lies in aligned slots.
// test: lower --entry words --cpu x86-64-v3 --plan without=halve-lanes --dump-after finish
// check: "frame-pointer"="all"
// Half the lanes also go to a long formula of doubles, unless it is one chain.
// test: lower --entry formula --cpu x86-64-v3 --explain --plan without=keep-calls
// check: plan: lanes=4
// test: lower --entry chain --cpu x86-64-v3 --explain --plan without=keep-calls
// check: plan: lanes=8
#define TEN(step) step(0) step(1) step(2) step(3) step(4) step(5) step(6) step(7) step(8) step(9)
#define FORTY(step) TEN(step) TEN(step) TEN(step) TEN(step)

kernel void formula(global double *data) {
    double x = data[get_global_id(0)], sum = 0;
#define TERM(k) sum += exp(x * (__COUNTER__ + 0.5));
    FORTY(TERM)
    data[get_global_id(0)] = sum;
}

kernel void chain(global double *data) {
    double x = data[get_global_id(0)];
#define LINK(k) x = exp(-x);
    FORTY(LINK)
    data[get_global_id(0)] = x;
}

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
