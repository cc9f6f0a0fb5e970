// In an irreducible cycle, the block at `second` branches to both of its entries.
// build: -O0
// input: in.npy u32 0 4 6 7 3 8 2 9
// test: run --global 8 --arg in.npy --width {1|8} --save 0=-
// line: 32223 32223 22223 0 32 22223 32223 0
kernel void trace(global uint *data) {
    uint id = get_global_id(0), start = data[id], steps = 0, path = 0;
    if (start < 5) goto third;
first:
    if (start & 1) goto end;
second:
    path = 10 * path + 2;
    if (++steps < 4) goto first;
third:
    path = 10 * path + 3;
    if (++steps < 5) goto second;
end:
    data[id] = path;
}
