// Neighbouring words at unrelated places move in pairs, with and without a mask. A gap stays as it was.
// input: at.npy i32 3 0 7 1 6 2 5 4
// input: from.npy i32 0..32
// test: run --global 8 --arg at.npy --arg from.npy --arg zeros:i32:32 --arg i32:8 --save 2=- --width {1|4|8} --cpu {cpus}
// line: 1 0 0 3 5 4 0 7 9 8 0 11 13 12 0 15 17 16 0 19 21 20 0 23 25 24 0 27 29 28 0 31
// test: run --global 8 --arg at.npy --arg from.npy --arg zeros:i32:32 --arg i32:3 --save 2=- --width {1|4|8} --cpu {cpus}
// line: 1 0 0 3 5 4 0 7 9 8 0 11 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
kernel void swap(global const int *at, global const int *from, global int *to, int end) {
  int i = 4 * at[get_global_id(0)];
  if (i >= 4 * end) return;
  int first = from[i], second = from[i + 1], last = from[i + 3];
  to[i] = second;
  to[i + 1] = first;
  to[i + 3] = last;
}
