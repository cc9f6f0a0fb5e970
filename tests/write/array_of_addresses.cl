// Clang copies this array from a constant, which holds the addresses of global variables.
// build: writer -cl-std=CL2.0
// test: run --global 2 --arg zeros:i32:2 --save 0=-
// line: 20 10
global int ten = 10, twenty = 20;
kernel void pick(global int *out) {
    global int *both[2] = {&twenty, &ten};
    out[get_global_id(0)] = *both[get_global_id(0)];
}
