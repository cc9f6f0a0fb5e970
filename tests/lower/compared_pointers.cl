// Pointers that differ from lane to lane and have one base, which is also used as a scalar.
// test: run --global 8 --arg zeros:i32:8 --arg i32:2 --entry equal --save 0=- --cpu {cpus}
// line: 19 19 11 19 19 9 19 19
// test: run --global 8 --arg zeros:i32:8 --arg i32:2 --entry apart --save 0=- --cpu {cpus}
// line: 19 19 11 19 19 9 19 19
// test: lower --entry {equal|apart} --cpu x86-64-v3 --explain -o code.o
// not: not optimised
kernel void equal(global int *out, int other) {
  uint id = get_global_id(0);
  long first = 10, second = 9, row[3] = {1, 2, 3};
  *(id == 5 ? &first : &row[id % 3]) = 0;
  long *own = &row[id % 3], *chosen = id == other ? own : &second;
  out[id] = (chosen == own) + *chosen + first;
}

kernel void apart(global int *out, int other) {
  uint id = get_global_id(0);
  long first = 10, second = 9, row[3] = {1, 2, 3};
  *(id == 5 ? &first : &row[id % 3]) = 0;
  long *own = &row[id % 3], *chosen = id != other ? &second : own;
  out[id] = ((ulong)chosen - (ulong)own < 8) + *chosen + first;
}
