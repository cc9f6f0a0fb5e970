// A value that outlives a barrier takes as little room as its shape allows, and an index takes none.
// test: run --global 128 --local 64 --arg zeros:u32:256 --explain --width 4
// not: no groups
// check: carried across barriers: 1 uniform, 1 affine, 1 varying
kernel void carry(global uint *data) {
    uint id = get_global_id(0), shared = data[255], own = data[id], next = data[254] + id;
    barrier(CLK_GLOBAL_MEM_FENCE);
    data[id] = own * shared / (next | 1);
}
