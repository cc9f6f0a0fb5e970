// A word that is set byte by byte starts as `undef`, which must not turn into poison.
// build: -O0
// input: in.npy u32 1 2 3 4 5 6 7 8
// test: run --global 8 --arg in.npy --arg zeros:u32:8 --arg i32:0 --width {1|8} --save 0=-
// line: 1 2 3 4 5 6 7 8
kernel void low_byte(global uint *data, global uint *words, int fills) {
    uint id = get_global_id(0), end = data[id];
    union { uint word; uchar bytes[4]; } it;
    for (uint i = 1; i <= end; i++) {
        it.bytes[0] = i;
        words[id] = it.word;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    data[id] = words[id] % 256;
}
