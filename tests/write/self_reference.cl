// SPIR-V's initialisers cannot name a variable before it is declared, so code completes them.
// build: writer -cl-std=CL2.0
// test: spirv-dis
// check: Initializer
// test: run --global 1 --arg zeros:i32:4 --save 0=-
// line: 2 1 2 30
typedef struct Link { global struct Link *other; int mark; } Link;
extern global Link second;
global Link first = {&second, 1}, second = {&first, 2};
global int steps[3] = {10, 20, 30};
global int *global last = &steps[2];

kernel void walk(global int *out) {
  global Link *link = &first;
  for (int i = 0; i < 3; i++) out[i] = (link = link->other)->mark;
  out[3] = *last;
}
