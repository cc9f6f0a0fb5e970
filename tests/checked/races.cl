// A race names both of its accesses. A barrier, or an atomic on each side, orders them.
// test: run --entry within --global 4 --local 4 --arg zeros:i32:4 --checked
// error: data race
// check: work-item
// check: OpStore
// test: run --entry within --global 4 --local 4 --arg zeros:i32:4 --checked --allow-races
// not: race
// test: run --entry ordered --global 4 --local 4 --arg zeros:i32:4 --save 0=- --checked
// line: 3 2 1 0
// test: run --entry between --global 4 --local 2 --arg zeros:i32:4 --checked
// error: data race
// test: run --entry between --global 4 --local 4 --arg zeros:i32:4 --save 0=- --checked
// line: 2 0 0 0
// test: run --entry counted --global 8 --local 2 --arg zeros:i32:1 --save 0=- --checked
// line: 8
kernel void within(global int *out) {
    local int tile[4];
    tile[get_local_id(0)] = get_local_id(0);
    out[get_local_id(0)] = tile[3 - get_local_id(0)];
}

kernel void ordered(global int *out) {
    local int tile[4];
    tile[get_local_id(0)] = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = tile[3 - get_local_id(0)];
}

kernel void between(global int *out) {
    if (get_local_id(0) == 0) *out += 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 1) *out += 1;
}

kernel void counted(global int *out) { atomic_inc(out); }
