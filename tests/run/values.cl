// Values arrive whole, however they are spelt.
// test: run --global 1 --arg zeros:f64:11 --arg i8:-0x10 --arg u16:65535 --arg i32:0xffffffff --arg i64:true --arg f32:-inf --arg f64:1e-3 --arg f32:1,2,3 --arg i32:4,5 --save 0=-
// line: -16 65535 -1 1 -inf 0.001 1 2 3 4 5
// test: run --global 1 --arg i8:128
// usage: outside -128 to 127
// test: run --global 1 --arg u32:-1
// usage: outside 0 to 4294967295
// test: run --global 1 --arg {f32:1e39|f16:70000}
// usage: too large
// test: run --global 1 --arg 5
// usage: needs its type
typedef struct { int first, second; } Pair;

kernel void values(global double *out, char a, ushort b, int c, long d, float e, double f, float3 g, Pair h) {
    double all[] = {a, b, c, d, e, f, g.x, g.y, g.z, h.first, h.second};
    for (int i = 0; i < 11; i++)
        out[i] = all[i];
}
