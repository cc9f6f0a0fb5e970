// A private array is interleaved, so that a uniform index is contiguous, unless its address escapes.
// build: -O0
// build: -O2
// test: run --entry kept --global 64 --arg zeros:u32:1000 --explain --width 4
// check: private memory of 4000 bytes: interleaved
// check: contiguous store to private memory
// test: run --entry escaping --global 64 --arg zeros:u32:1000 --explain --width 4
// check: private memory of 4000 bytes: a copy for each lane
#define FILL uint id = get_global_id(0), table[1000]; for (int i = 0; i < 1000; i++) table[i] = id * i

kernel void kept(global uint *data) {
    FILL;
    data[id] = table[data[id]];
}

kernel void escaping(global uint *data) {
    FILL;
    data[id] = table[data[id]] + (uint)(size_t)table;
}

// An array that is indexed through a table of constants ends in registers.
// test: run --entry permuted --global 2 --arg zeros:u32:2 --explain --width 4 --save 0=-
// not: private memory
// line: 390 410
constant uchar ORDER[40] = {0, 17, 34, 11, 28, 5, 22, 39, 16, 33, 10, 27, 4, 21, 38, 15, 32, 9, 26, 3,
                            20, 37, 14, 31, 8, 25, 2, 19, 36, 13, 30, 7, 24, 1, 18, 35, 12, 29, 6, 23};
kernel void permuted(global uint *data) {
    uint state[40], carried = 0;
    for (int i = 0; i < 40; i++) state[i] = get_global_id(0) + i;
    for (int i = 0; i < 40; i++) carried = state[ORDER[i]] += carried;
    data[get_global_id(0)] = state[3];
}

// So does one into which each lane sorts a value at a place of its own.
// input: values.npy u32 7 1 9 4 3 8 2 6 5 0 11 10 20 30 40 15
// test: run --entry least --global 4 --arg values.npy --arg i32:4 --explain --width 4 --save 0=-
// not: private memory
// line: 3 0 2 4 5 1 9 6 7 8 11 10 20 30 40 15
kernel void least(global uint *data, int rows) {
    uint id = get_global_id(0), best[4] = {99, 99, 99, 99};
    for (int row = 0; row < rows; row++) {
        uint value = data[row * 4 + id], at = 3;
        if (value >= best[3]) continue;
        for (; at > 0 && best[at - 1] > value; at--) best[at] = best[at - 1];
        best[at] = value;
    }
    for (int row = 0; row < 4; row++) data[row * 4 + id] = best[row];
}

// A long loop that indexes an array only in its first rounds stays a loop.
// input: seeds.npy u32 0..4
// test: run --entry early --global 4 --arg seeds.npy --width {1|4} --save 0=-
// line: 3 2504698664 750246830 216088626
constant uchar FIRST[8] = {3, 1, 4, 0, 7, 5, 2, 6};
kernel void early(global uint *data) {
    uint state[8], x = data[get_global_id(0)];
    for (int i = 0; i < 8; i++) state[i] = x + i;
    for (int i = 0; i < 100000; i++) {
        if (i < 8) state[FIRST[i]] ^= x;
        x = (x ^ x >> 7) * 2654435761u;
    }
    data[get_global_id(0)] = state[3] + x;
}
