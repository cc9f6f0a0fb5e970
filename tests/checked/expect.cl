// `--expect` compares a buffer with a known answer.
// input: x.npy f32 1 2 3 nan
// input: right.npy f32 0.5 1 1.5 nan
// input: close.npy f32 0.5 1.0000002 1.5 nan
// input: short.npy f32 0.5 1
// input: ints.npy i32 0 1 1 0
// test: run --global 4 --arg x.npy --expect 0=right.npy --save 0=-
// test: run --global 4 --arg x.npy --expect 0=close.npy --ulp 2 --save 0=-
// line: 0.5 1 1.5 nan
// test: run --global 4 --arg x.npy --expect 0=close.npy --ulp 1
// error: argument 0 differs at index 1: it is 1.0, and close.npy has 1.0000002
// test: run --global 4 --arg x.npy --expect 0=short.npy
// error: it has 16 bytes, and the file 8
// test: run --global 4 --arg x.npy --expect 0=ints.npy
// error: it holds f32, and the file i32
kernel void halve(global float *x) { x[get_global_id(0)] /= 2; }
