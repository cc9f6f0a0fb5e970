// Each kind of argument, for functions that give their result in each way.
// build: -O2 -fno-discard-value-names
// build: -O0 -fno-discard-value-names
// input: a.npy f32 1 2 3 4 5
// input: b.npy f32 10 20 30 40 50
// input: triples.npy f32:2x3 1 2 3 4 5 6
// input: grid.npy i32:2x3 0..6
// input: none.npy f32:0
// input: wide.npy f64 1 2 3 4 5

// test: map --call mix2 a.npy b.npy f32:0.5 --width {1|4|32}
// line: 6 12 18 24 30
float mix2(float a, float b, float share) { return a + b * share; }

// test: map --call place x y z size-x size-y --shape 2x2x3
// line: 0 1 2
// line: 10 11 12
// line: 100 101 102
// line: 110 111 112
int place(uchar x, short y, ulong z, int width, long height) { return x + 10 * y + 100 * z + (width - 3) + (height - 2); }

// test: map --call above grid.npy data:grid.npy x y size-x
// line: 0 2 4
// line: 3 5 7
int above(int own, global const int *all, int x, int y, int width) { return own + all[max(y - 1, 0) * width + x]; }

// A vector of three is packed.
// test: map --call turn triples.npy f32:100,200,300
// line: 102 203 301
// line: 105 206 304
float3 turn(float3 v, float3 by) { return v.yzx + by; }

// The older style; and a callee cannot change its caller's input.
// test: map --call older a.npy out --call mix2 _ a.npy f32:1
// line: 3 6 9 12 15
void older(float *in, global float *out) { *out = *in * 2; *in = -1; }

// test: map --call pack a.npy x --call swap _
// test: map --call pack a.npy x --call swap _ --no-fuse
// line: 0 1
// line: 1 2
// test: map --call pack a.npy x --call swap _ --call total _
// line: 1 3 5 7 9
typedef struct { char tag; float value; } Tagged;
Tagged pack(float value, int x) { return (Tagged){x, value}; }
Tagged swap(Tagged it) { return (Tagged){it.value - 1, it.tag + 1}; }
float total(const Tagged *it) { return it->tag + it->value; }

// test: map --call is_big a.npy
// line: 0 0 1 1 1
// test: map --call is_big none.npy
// not: 0
bool is_big(float x) { return x > 2; }

// test: map --call is_big wide.npy
// error: parameter x of is_big takes float, and was given wide.npy, which is f64 of the shape [5]
// test: map --call mix2 a.npy triples.npy f32:1
// error: parameter b of mix2, has items of the shape [2, 3], and a.npy, for parameter a of mix2, has [5]
// test: map --call mix2 a.npy b.npy i32:1
// error: parameter share of mix2 takes float, and was given i32
// test: map --call is_big a.npy --call is_big _
// error: parameter x of is_big is float, and is_big gives bool
// test: map --call is_big _
// error: there is no call before
// test: map --call mix2 a.npy
// error: mix2 takes (float, float, float), and was given 1 arguments
// test: map --call is_big x --shape 4
// error: a coordinate or an extent is an integer
// test: map --call place x y z size-x size-y
// error: --shape
// test: map --call absent a.npy
// error: no function is exported as "absent"; the module exports
// test: map --call is_big 1.5
// usage: needs its type

// test: map --call pick data:triples.npy x --shape 2
// error: a vector of three takes the room of four
float pick(global const float3 *all, int x) { return all[x].z; }

// test: map --call first f32:1,2 --shape 1
// error: and was given f32x2
float first(Tagged it) { return it.tag; }
