// Debug information tells the sign of any result, whatever the input has.
// build: -g
// build: -g -O0
// input: words.npy i32 1 -1
// input: bytes.npy u8 1 2

// test: map --call bits words.npy
// test: map --call same words.npy --call bits _ --no-fuse
// line: 1 4294967295
// test: map --call bits words.npy --result-type i32
// line: 1 -1
uint bits(int x) { return x; }
int same(int x) { return x; }

// test: map --call pair bytes.npy
// check: -1 1
// check: -2 2
char2 pair(uchar x) { return (char2)(-x, x); }

// test: map --call negate bytes.npy out
// line: -1 -2
void negate(uchar x, char *out) { *out = -x; }

// test: reduce --accumulate unite words.npy --combine unite
// line: 4294967295
void unite(uint *all, int x) { *all |= x; }

// test: map --call mixed words.npy
// check: -1{{.*}}4294967295{{.*}}-1{{.*}}4294967295
typedef struct { struct { int low; uint high; } spans[2]; } Mixed;
Mixed mixed(int x) { return (Mixed){{{x, x}, {x, x}}}; }
