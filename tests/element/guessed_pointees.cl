// When it optimises, LLVM's SPIR-V back end takes a pointer to a struct for one to its first member.
// build: clang-22 -O2
// input: a.npy f32 1 2 3 4
typedef struct { float sum; uint count; } Mean;

// test: reduce --accumulate note a.npy --combine merge
// error: parameter 1 of note is float*, and more than one float is reached through it
void note(Mean *it, float x) { it->sum += x; it->count++; }
void merge(Mean *it, const Mean *other) { it->sum += other->sum; it->count += other->count; }

// Here the call before tells the type.
// test: map --call make a.npy --call mean _
// test: map --call make a.npy --call mean _ --no-fuse
// line: 0.5 1 1.5 2
Mean make(float x) { return (Mean){x, 2}; }
float mean(const Mean *it) { return it->sum / it->count; }
