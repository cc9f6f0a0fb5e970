// What the planner chooses, for the CPUs that are named.
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))

// The lanes are those of the CPU. Code without a loop has one part, and small code has two versions.
// test: lower --entry roots --explain --cpu x86-64
// check: plan: lanes=4 axis=x region=0 parts=1x1 versions=both
// test: lower --entry roots --explain --cpu x86-64-v3
// check: plan: lanes=8 axis=x region=0 parts=1x1 versions=both
// test: lower --entry roots --explain --cpu x86-64-v4
// check: plan: lanes=16 axis=x region=0 parts=1x1 versions=both
// test: lower --entry roots --explain --cpu x86-64-v3 --width 32
// check: plan: lanes=8 axis=x region=0 parts=4x1
kernel void roots(global float *out, global const float *in) { out[X] = sqrt(in[X]); }

// Short rows halve the lanes, or let them count through the group. Gangs that tile it need no mask.
// test: lower --entry ids --explain --cpu x86-64-v4 --local 64
// check: plan: lanes=16 axis=x region=0 parts=1x1 versions=both
// test: run --entry ids --explain --cpu x86-64 --global 128 --local 64 --arg zeros:i32:128
// check: plan: lanes=4 axis=x region=0 parts=1x1 versions=full
// test: lower --entry ids --explain --cpu x86-64-v4 --local 8,8
// check: plan: lanes=8 axis=x
// test: lower --entry ids --explain --cpu x86-64-v4 --local 3,7
// check: plan: lanes=16 axis=linear
// test: lower --entry ids --explain --cpu x86-64-v4 --local 1,32
// check: plan: lanes=16 axis=y
kernel void ids(global int *out) { out[X + Y] = get_local_id(0); }

// The lanes take the axis along which memory is contiguous.
// test: run --entry columns --explain --cpu x86-64 --global 64,64 --arg zeros:f32:4096 --arg zeros:f32:4096
// check: plan: lanes=4 axis=y
// test: run --entry columns --explain --cpu x86-64 --global 64,64 --arg zeros:f32:4096 --arg zeros:f32:4096 --plan axis=x
// check: plan: lanes=4 axis=x
// test: lower --entry columns --plan axis=y
// error: this kernel cannot run with axis=y; it can with axis=x
kernel void columns(global float *out, global const float *in) { out[X * 64 + Y] = in[X * 64 + Y]; }

// A loop that waits on its own result gets more parts.
// test: lower --entry iterate --explain --cpu {x86-64-v3|x86-64-v4}
// check: parts=4x1 versions=both
// test: lower --entry iterate --explain --plan parts=3
// check: parts=3x1 versions=both
// test: lower --entry iterate --plan region=1
// error: the plan names region 1, but the last is 0
// test: lower --entry iterate --plan versions=full
// error: region 0 cannot run with versions=full; it can with versions=both
kernel void iterate(global float *values, int rounds) {
    float value = values[X];
    for (int k = 0; k < rounds; k++) value = fma(value, value, 0.1f);
    values[X] = value;
}

// Rows that load the same vectors form a tile, as large as the registers allow.
// test: lower --entry product --explain --cpu x86-64-v3
// check: parts=2x4
// test: run --entry product --explain --cpu x86-64 --global 64,64 --arg zeros:f32:4096 --arg zeros:f32:4096 --arg i32:64
// check: parts=2x4 versions=full
kernel void product(global float *out, global const float *in, int n) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += in[Y * n + k] * in[k * n + X];
    out[Y * n + X] = sum;
}

// Where the lanes leave a loop by their data, the gang is as square as it can be.
// test: lower --entry escape --explain --cpu x86-64-v4
// check: parts=1x4
kernel void escape(global int *out) {
    int steps = 0;
    for (float value = X * 0.01f + Y; value < 1000; value = value * value + 0.3f) steps++;
    out[Y * 1024 + X] = steps;
}

// A guard gives a region an interior. Large code is emitted once, unless a clamp bends its addresses.
// test: lower --entry guarded --explain --cpu x86-64-v4
// check: versions=interior
// test: lower --entry large --explain --cpu x86-64-v4
// check: parts=1x1 versions=masked
// test: lower --entry large_clamped --explain --cpu x86-64-v4
// check: parts=1x1 versions=interior
kernel void guarded(global float *values, int n) {
    if (X < n) values[X] += 1;
}

static float heavy(float x) { return tan(pow(x, 0.3f)) + erf(x) + atan(log(x)); }

kernel void large(global float *values, int n) {
    if (X < n) values[X] = heavy(values[X]);
}

kernel void large_clamped(global float *out, global const float *in) { out[X] = heavy(in[max(X - 1, 0)]); }

// A load at any place is a gather only where the CPU's is fast.
// test: lower --entry lookup --explain --cpu {skylake|x86-64-v4}
// check: forms=tested,gather,tested
// test: lower --entry lookup --explain --cpu haswell
// check: forms=tested,lanes,tested
// test: lower --entry lookup --explain --cpu skylake --plan prefer=loop
// check: forms=loop*6
// test: lower --entry lookup --cpu haswell --plan forms=run*6
// error: region 0 cannot run with forms=run*6
kernel void lookup(global float *out, global const int *index, global const float *table) {
    out[X] = sqrt(exp(table[index[X]]));
}
