// A width is lowered, and a plan refused, where so many parts would be too much code.
// build: clang+writer -O0
// test: lower --cpu x86-64-v3 --width 128 --explain
// check: parts={{[248]}}x1
// test: lower --cpu x86-64-v3 --plan parts=16x1
// error: cannot run with parts=16x1
#define FOUR(statement) statement statement statement statement
kernel void k(global uint *data) {
    uint x = get_global_id(0);
    FOUR(FOUR(FOUR(x = data[x] + data[x + 9] + data[x * 5];)))
    data[get_global_id(0)] = x;
}
