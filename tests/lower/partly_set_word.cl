// A word that is set byte by byte starts as `undef`, which must not turn into poison.
// build: -O0
// build: -O2
// input: in.npy u32 1 2 3 4 5 6 7 8
// test: run --global 8 --arg in.npy --width {1|8} --save 0=-
// line: 1 1 2 2 3 3 4 4
kernel void low_byte(global uint *data) {
    uint id = get_global_id(0), end = data[id], i = 0;
    union { uint word; uchar bytes[4]; } it;
    do {
        it.bytes[0] = i / 2 + 1;
        if (i == 100) it.word *= it.word;
    } while (++i < end);
    data[id] = it.word % 256;
}
