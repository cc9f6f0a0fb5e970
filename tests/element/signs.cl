// input: bytes.npy u8 1 200
// input: words.npy i32 1 -1

// The module tells the sign of a narrow result, whatever the input has.
// test: map --call negate bytes.npy
// test: map --call negate bytes.npy --call same _ --no-fuse
// line: -1 56
char negate(uchar x) { return -x; }
char same(char x) { return x; }
// test: map --call low words.npy
// line: 1 65535
ushort low(int x) { return x; }

// It does not tell that of a word, which the user can.
// test: map --call bits words.npy --result-type u32
// line: 1 4294967295
// test: map --call bits words.npy --result-type f32
// usage: which holds no f32
uint bits(int x) { return x; }
