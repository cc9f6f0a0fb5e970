// With one lane LLVM vectorises across work-items. It must not read both cells of a pair before the store.
// build: clang+writer -O0
// input: which.npy i32 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1
// test: run --global 16 --arg zeros:i32:32 --arg which.npy --arg zeros:i32:16 --save 2=- --plan {lanes=1|lanes=4}
// line: 0 7 0 7 0 7 0 7 0 7 0 7 0 7 0 7
kernel void k(global int *pairs, global const int *which, global int *out) {
    size_t i = get_global_id(0);
    pairs[2 * i + (which[i] & 1)] = pairs[2 * i] + 7;
    out[i] = pairs[2 * i + 1];
}
