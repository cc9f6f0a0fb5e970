// Work-items of one lane run side by side if they carry vectors round a loop, and all take the same branches.
// test: lower --entry product --explain --plan lanes=1 --local 4,4
// check: parts=2x2 versions=interior
// test: lower --entry ragged --explain --plan lanes=1 --local 4,4
// check: parts=1x1
// test: run --entry product --global 5,3 --arg zeros:i32:3x10 --arg i32:4 --save 0=- --plan {lanes=1|'lanes=1 parts=2x2'|'lanes=1 parts=3x1'|lanes=8}
// line: 6 10 14 18 22 26 30 34 0 0
// line: 12 20 28 36 44 52 60 68 0 0
// line: 18 30 42 54 66 78 90 102 0 0
kernel void product(global int2 *out, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= n) return;
    int2 sum = 0;
    for (int k = 0; k < n + out[4].x; k++) sum += (k + 2 * x + (int2)(0, 1)) * (y + 1);
    out[y * 5 + x] = sum;
}

kernel void ragged(global int2 *out) {
    int2 sum = 0;
    for (int k = 0; k < out[get_global_id(0)].x; k++) sum += out[k];
    out[get_global_id(0)] = sum;
}

// Neighbours share a register.
// test: lower --entry joined --plan lanes=1 --cpu znver4 --dump-after finish
// check: phi <16 x float>
// check: @llvm.fma.v16f32
// test: run --entry joined --global 5,2 --arg zeros:f32:2x40 --arg i32:3 --save 0=- --plan {lanes=1|'lanes=1 parts=2x1'|'lanes=1 parts=4x2'|lanes=8} --cpu {cpus}
// line: 0 7 14 21 28 35 42 49 56 63 70 77 84 91 98 105 112 119 126 133 140 147 154 161 168 175 182 189 196 203 210 217 224 231 238 245 252 259 266 273
// line: 0 14 28 42 56 70 84 98 112 126 140 154 168 182 196 210 224 238 252 266 280 294 308 322 336 350 364 378 392 406 420 434 448 462 476 490 504 518 532 546
kernel void joined(global float8 *out, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    float8 sum = 0, own = (8 * x + (float8)(0, 1, 2, 3, 4, 5, 6, 7)) * (y + 1);
    for (int k = 0; k < n; k++) sum = mad(sum, 2, own);
    out[y * 5 + x] = sum;
}
