// A pointer that outlives a barrier may point into a buffer that is also reached by its name.
// input: pick.npy u32 1 0 1 0
// test: run --global 4 --local 4 --arg zeros:u32:4 --arg zeros:u32:4 --arg pick.npy --width {1|4} --save 2=-
// line: 7 5 7 5
kernel void overwrite(global uint *a, global uint *b, global uint *pick) {
    uint id = get_global_id(0);
    global uint *either = pick[id] ? a : b;
    barrier(CLK_GLOBAL_MEM_FENCE);
    a[id] = 5;
    either[id] = 7;
    pick[id] = a[id];
}
