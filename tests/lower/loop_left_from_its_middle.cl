// Lanes that skipped a loop still wait beyond it when the last of the others leaves from its middle.
// build: -O0
// input: n.npy u32 1 2 3 0 1 2 3 1
// test: run --global 8 --arg zeros:u32:8 --arg zeros:u32:8 --arg n.npy --width {4|8} --save 1=-
// line: 2 5 14 77 2 5 14 2
kernel void count(global uint *marks, global uint *out, global uint *n) {
    uint id = get_global_id(0), rounds = n[id], value = 77, i = 0;
    if (rounds != 0) {
        value = 1;
        if (rounds < 9) goto second;
    first:
        marks[id] = value;
    second:
        value = 3 * value - 1;
        if (++i < rounds) goto first;
    }
    out[id] = value;
}
