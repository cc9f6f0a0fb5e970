// A stream through a buffer is fetched ahead, once for each line, unless others keep it in the caches or a loop follows it.
// test: lower --entry smooth --cpu znver4 --plan 'parts=1x1 versions=masked' --dump-after emit
// count: 2 call void @llvm.prefetch
// test: lower --entry smooth --cpu znver4 --plan without=prefetch --dump-after emit
// not: llvm.prefetch
// test: lower --entry add_row --cpu znver4 --plan 'parts=1x1 versions=masked' --dump-after emit
// count: 1 call void @llvm.prefetch
// test: lower --entry walk --cpu znver4 --plan 'lanes=16 parts=1x1 versions=masked' --dump-after emit
// count: 1 call void @llvm.prefetch
kernel void smooth(global float *out, global const float *in) {
    size_t x = get_global_id(0);
    out[x] = in[x] + in[x + 1] + in[x + 2];
}

kernel void add_row(global float *out, global const float *row) {
    size_t x = get_global_id(0);
    out[get_global_id(1) * 4096 + x] = row[x];
}

kernel void walk(global float *out, global const float *in, int n) {
    size_t x = get_global_id(0);
    float sum = 0;
    for (long round = 0; round < n; round++) sum += in[x + 64 * round];
    out[x] = sum;
}
