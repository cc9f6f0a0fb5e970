// A load from a small table is permutes of registers, for each size of element and on both kinds of CPU.
// test: lower --entry part --explain --cpu {znver4|x86-64-v3}
// check: as permutes of a table
// test: run --entry part --global 20 --local 20 --arg zeros:i32:20 --save 0=- --plan {prefer=table|prefer=gather} --cpu {native|x86-64-v3}
// line: 1369 1521 1681 1849 1089 1225 1369 1521 1681 1849 1089 1225 1369 1521 1681 1849 1089 1225 1369 1521
// test: run --entry sizes --global 17 --arg zeros:i64:17 --save 0=- --plan {prefer=table|prefer=gather} --cpu {native|x86-64-v3}
// line: 1099511628967 2199023257734 4398046514277 1099511628940 2199023257707 4398046514250 1099511628913 2199023257673 4398046514216 1099511628879 2199023257646 4398046514189 1099511628852 2199023257619 4398046514155 1099511628818 2199023257585
kernel void part(global int *out) {
    local int squares[1000];
    int id = get_local_id(0);
    for (int at = id; at < 1000; at += 20) squares[at] = at * at;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = squares[33 + 2 * ((id + 2 + out[id]) % 6u)];
}

constant uchar bytes[7] = {1, 2, 3, 4, 5, 6, 7};
constant ushort shorts[19] = {10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120, 130, 140, 150, 160, 170, 180, 190};
constant long2 pairs[3] = {{1000, 1L << 40}, {2000, 1L << 41}, {3000, 1L << 42}};

kernel void sizes(global long *out) {
    int id = get_global_id(0) + out[get_global_id(0)];
    long2 pair = pairs[id % 3];
    out[id] = bytes[id % 7] + shorts[18 - id] + pair.x + pair.y;
}
