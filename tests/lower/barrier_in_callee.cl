// A call between two branches on one condition must not be copied into their arms: the work-items
// would then wait at different barriers.
// build: -O0
// build: -O2
// test: run --global 4 --local 4 --arg zeros:i32:4 --save 0=- --width {1|4}
// line: 21 300 21 300
__attribute__((noinline)) void wait(void) { barrier(CLK_GLOBAL_MEM_FENCE); }

kernel void twice(global int *numbers) {
  int i = get_local_id(0);
  bool is_even = i % 2 == 0;
  if (is_even) numbers[i] = 1;
  wait();
  if (is_even) numbers[i] += 20;
  else numbers[i] += 300;
}
