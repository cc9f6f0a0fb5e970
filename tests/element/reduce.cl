// build: -O2
// build: -O0
// input: counts.npy i32 0..40001
// input: grid.npy f32:2x3 5 4 9 2 7 2
// input: none.npy f32:0
// input: bytes.npy u8 0*70 3*5 1*33

// test: reduce --accumulate add counts.npy --combine add --threads {1|2} --width {1|8|64}
// line: 800020000
// test: lower --accumulate add i32 --combine add --cpu x86-64-v3 --explain
// check: contiguous load
// not: divergent loop
void add(int *sum, int x) { *sum += x; }

// Here the accumulator would be wrong as a combiner.
// test: reduce --accumulate count_odd counts.npy --combine add
// line: 20000
// test: reduce --call halve counts.npy --accumulate count_odd _ --combine add
// test: reduce --call halve counts.npy --accumulate count_odd _ --combine add --no-fuse
// line: 20000
void count_odd(int *count, int x) { *count += x & 1; }
int halve(int x) { return x / 2; }

// test: reduce --accumulate add y --combine add --shape 3x100x7
// line: 103950

// test: reduce --accumulate least grid.npy x y --combine lesser --init start
// line: 2 10
// test: reduce --accumulate least grid.npy x y --combine lesser --init start --finish where
// line: 10
// test: reduce --accumulate least none.npy x y --combine lesser --init start
// line: inf -1
typedef struct { float value; int place; } Least;
void start(Least *it) { *it = (Least){INFINITY, -1}; }
void lesser(Least *it, const Least *other)
{
    if (other->value < it->value || (other->value == it->value && other->place < it->place))
        *it = *other;
}
void least(Least *it, float value, int x, int y) { Least new = {value, 10 * y + x}; lesser(it, &new); }
void where(int *place, const Least *it) { *place = it->place; }

// test: reduce --accumulate tally bytes.npy --combine merge
// line: 70 33 0 5
typedef uint Bins[4];
void tally(Bins *bins, uchar value) { (*bins)[value]++; }
void merge(Bins *bins, const Bins *other) { for (int i = 0; i < 4; i++) (*bins)[i] += (*other)[i]; }

// test: reduce --accumulate add counts.npy --combine lesser
// error: of lesser is
// check: and add gives int
// test: reduce --accumulate add counts.npy
// usage: --combine

// Every strand starts from the initial value, so one that adds up would count many times.
// test: reduce --accumulate add counts.npy --combine add --init five
// error: the initial value is not the combiner's identity
void five(int *sum) { *sum = 5; }
