// LLVM's SPIR-V back end gives each of these pointers the pointee char, and their uses show the true one.
// build: clang-22 -O0
// build: -O0
// input: a.npy f32 1 2 3 4
// input: bytes.npy u8 255 2 128 2

// test: reduce --accumulate count bytes.npy --combine join
// line: 387
void count(long *sum, uchar value) { *sum += value; }
void join(long *sum, const long *other) { *sum += *other; }

// test: reduce --accumulate note a.npy --combine merge --init start --finish mean
// line: 2.5
typedef struct { float sum; uint count; } Mean;
void start(Mean *it) { *it = (Mean){0, 0}; }
static void include(Mean *it, float sum, uint count) { it->sum += sum; it->count += count; }
void note(Mean *it, float x) { include(it, x, 1); }
void merge(Mean *it, const Mean *other) { include(it, other->sum, other->count); }
void mean(float *result, const Mean *it) { *result = it->sum / it->count; }

// test: map --call older a.npy out
// line: 2 4 6 8
void older(const float *in, float *out) { *out = *in * 2; }

// One uint has no room for a histogram.
// test: reduce --accumulate tally bytes.npy --combine join
// error: is reached through it
void tally(uint *bins, uchar value) { bins[value]++; }
