// A product and a sum in two stages are rounded one by one, as they are with an array between them.
// (1 + 2^-12)^2 is 1 + 2^-11 + 2^-24, whose last term a fused multiply-add would keep.
// build: -O2 -ffp-contract=fast
// input: a.npy f32 1.000244140625*20
// test: map --call square a.npy --call shift _ f32:-1.00048828125 --cpu {cpus}
// test: map --call square a.npy --call shift _ f32:-1.00048828125 --no-fuse
// line: 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0

// test: lower --call square f32 --call shift _ uniform:f32 --name both --export square=once --cpu x86-64-v3
// check: define i32 @both(
// check: !spirl.exports
// check: !"fused", !"both", ptr @both, !"uint32_t both(uint64_t x1, uint64_t x2,
// check: !"plain", !"once", ptr @once, !"float once(float
// test: lower --call square f32 --call shift _ f32:2 --cpu x86-64-v3 --explain
// check: contiguous load
// not: gather
// test: lower --call square u8x4
// error: takes float, and was given u8x4
// test: lower --call square a.npy
// usage: no element type
float square(float x) { return x * x; }
float shift(float x, float by) { return x + by; }

// A sum is taken in the same order, though only the call before it has coordinates. Strand 0 adds the
// first of each row, so the large numbers cancel before they meet a 1.
// input: rows.npy f32:2x3 1e8 1 1 -1e8 1 1
// test: reduce --call keep rows.npy y --accumulate add _ --combine add
// test: reduce --call keep rows.npy y --accumulate add _ --combine add --no-fuse
// line: 4
float keep(float x, int y) { return y < 2 ? x : 0; }
void add(float *sum, float x) { *sum += x; }
