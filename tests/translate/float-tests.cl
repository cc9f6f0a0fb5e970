// Each row is isnan, isinf, isfinite, isnormal and signbit of -0, a subnormal, the least normal, -infinity and NaN.
// input: bits.npy u32 2147483648 8388607 8388608 4286578688 2143289344
// test: run --global 5 --arg bits.npy --arg zeros:i32:5x5 --save 1=-
// line: 0 0 1 0 1
// line: 0 0 1 0 0
// line: 0 0 1 1 0
// line: 0 1 0 0 1
// line: 1 0 0 0 0
kernel void k(global uint *bits, global int *out) {
    float x = as_float(bits[get_global_id(0)]);
    out += 5 * get_global_id(0);
    out[0] = isnan(x), out[1] = isinf(x), out[2] = isfinite(x), out[3] = isnormal(x), out[4] = signbit(x);
}
