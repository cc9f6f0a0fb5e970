// Barriers that part of a group misses, and loops that do not end.
// build: -O0
// build: -O2
// test: run --checked --entry early --global 64 --local 32 --arg zeros:i32:64 --arg i32:64 --save 0=- --width {1|8}
// check: 2 2 2
// test: run --checked --entry early --global 64 --local 32 --arg zeros:i32:64 --arg i32:37 --width {1|8}
// error: OpControlBarrier at word {{\d+}}: work-item (32) waits at a barrier that only 5 of the 32 in its group reach
kernel void early(global int *a, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  a[i] = 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
  a[i ^ 1] += 1;
}

// test: run --checked --entry uneven --global 8,4 --local 8,4 --arg zeros:i32:64 --width {1|8}
// error: work-item (0, 3) waits at a barrier that only 8 of the 32 in its group reach
kernel void uneven(global int *a) {
  for (int round = 0; round < 2 + (get_local_id(1) == 3); round++) {
    a[get_local_id(0)] = round;
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}

// input: next.npy i32 1 2 3 -1 5 4
// test: run --checked --steps 1000 --entry chase --global 4 --arg next.npy --arg zeros:i32:6 --save 1=- --width {1|8}
// line: 4 3 2 1 0 0
// test: run --checked --steps 1000 --entry chase --global 6 --arg next.npy --arg zeros:i32:6 --width {1|8}
// error: work-item (4) goes round its loops more than the budget of 1000 steps
kernel void chase(global const int *next, global int *lengths) {
  int length = 0;
  for (int at = get_global_id(0); at >= 0; at = next[at]) length++;
  lengths[get_global_id(0)] = length;
}
