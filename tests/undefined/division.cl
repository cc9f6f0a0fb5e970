// The guard against a trap changes no defined quotient.
// input: n.npy i32 7 -7 7 -7 -2147483647 0 2147483647 -2147483648
// input: d.npy i32 -1 -1 2 2 -1 -1 -1 1
// test: run --global 8 --arg n.npy --arg d.npy --save 0=- --save 1=- --width {1|8} --cpu {cpus}
// line: -7 7 3 -3 2147483647 0 -2147483647 -2147483648
// line: 0 0 1 -1 0 0 0 0
// build: -O0
kernel void k(global int *n, global int *d) {
  int i = get_global_id(0), rest = n[i] % d[i];
  n[i] = (n[i] / d[i] + (long)n[i] / d[i]) / 2;
  d[i] = rest;
}
