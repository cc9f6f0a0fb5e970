// A condition that a callee takes as a `bool` and branches on twice, on a CPU without mask registers.
// build: clang+writer -O1
// test: run --global 8 --arg zeros:i32:8 --save 0=- --cpu x86-64 --width 4 --plan calls=all
// line: 0 0 0 3 4 5 6 7
__attribute__((noinline)) void mark(global int *place, bool is_large, int value) {
    if (!is_large) return;
    for (int k = 0; k < value; k++) atomic_inc(place);
}
kernel void k(global int *out) {
    int i = get_global_id(0);
    mark(out + i, i > 2, i);
}
