// A private array is interleaved, so that a uniform index is contiguous, unless its address escapes.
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
