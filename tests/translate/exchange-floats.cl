// An exchange compares bits: a NaN equals itself, and the two zeros differ.
// build: clang-22
// test: run --global 1 --arg zeros:f32:2 --arg zeros:i32:2 --save 1=-
// line: 1 0
kernel void k(global atomic_float *floats, global int *exchanged) {
    float nan = as_float(0x7fc00001), minus_zero = -0.0f;
    atomic_store(floats, nan);
    exchanged[0] = atomic_compare_exchange_strong(floats, &nan, 1.0f);
    exchanged[1] = atomic_compare_exchange_strong(floats + 1, &minus_zero, 1.0f);
}
