// An unset array that stays in memory is not filled, and a store of zero into it is still made.
// build: -O0
// test: lower --local 8 --width 1
// not: memset
// test: run --global 64 --local 8 --threads 1 --arg zeros:i32:1 --save 0=- --width {1|8}
// line: 0
kernel void k(global int *sum) {
  int table[1000], id = get_global_id(0);
  table[id + 1] = 7;
  table[id] = 0;
  table[5] = 0;
  atomic_add(sum, table[id + *(volatile global int *)sum] + table[5 + *(volatile global int *)sum]);
  table[5] = table[id + 8] = 9;
  atomic_add(sum, table[5 + *(volatile global int *)sum] - 9);
}
