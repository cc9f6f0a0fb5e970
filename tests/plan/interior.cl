// Away from the edges a guard needs no mask, and a clamped index is contiguous.
// test: run --entry smooth --global 1024 --arg zeros:f32:1000 --arg zeros:f32:1000 --arg i32:1000 --explain
// check: interior, where 3 guards hold
// next: contiguous load from argument 0
// next: 1 contiguous store to argument 1
// next: edges, under a mask
// check: divergent branch
kernel void smooth(global float *in, global float *out, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = in[max(i - 1, 0)] + in[min(i + 2, n - 1)];
}

// A bound is a lower one if the work lies above it, however large or unknown it is.
// test: run --entry inset --global 1024 --arg zeros:f32:1000 --arg zeros:f32:1000 --arg i32:100 --explain
// test: lower --entry inset --explain -o inset.o
// check: interior, where 1 guards hold
// next: load from argument 0
kernel void inset(global float *in, global float *out, int margin) {
    int i = get_global_id(0);
    if (i < margin) return;
    out[i - margin] = in[i - margin];
}
