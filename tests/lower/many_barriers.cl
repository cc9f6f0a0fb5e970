// A long row of optional barriers is cut, and beyond 300 each region is a function of its own.
// build: -O0
// build: -O2
#define PASS tile[i] = mine; barrier(CLK_LOCAL_MEM_FENCE); mine = tile[(i + 1) % 20]; barrier(CLK_LOCAL_MEM_FENCE);
#define FOUR(step, n) step(n) step(n + 1) step(n + 2) step(n + 3)
#define SIXTEEN(step) FOUR(step, 0) FOUR(step, 4) FOUR(step, 8) FOUR(step, 12)

// Nine of the sixteen steps pass the numbers on. The group counts them in a value that it shares.
// input: numbers.npy i32 0..20
// input: choices.npy i32 1 0 1 1 0 0 1 0 1 1 1 0 0 1 0 1
// test: run --entry optional --global 20 --local 20 --arg numbers.npy --arg choices.npy --save 0=- --width {1|4|16}
// line: 909 910 911 912 913 914 915 916 917 918 919 900 901 902 903 904 905 906 907 908
#define IF_CHOSEN(n) if (choices[n]) { PASS passes += 100 * choices[n]; }
kernel void optional(global int *numbers, global const int *choices) {
  local int tile[20];
  int i = get_local_id(0), mine = numbers[i], passes = 0;
  SIXTEEN(IF_CHOSEN)
  numbers[i] = mine + passes;
}

// Work-items that skip every barrier, as past the end of the data, still run what follows.
// test: run --entry past_the_end --global 24 --local 24 --arg zeros:i32:24 --arg i32:20 --save 0=- --width {1|4|16}
// line: 16 17 18 19 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 20 21 22 23
#define ALWAYS(n) PASS
kernel void past_the_end(global int *numbers, int count) {
  local int tile[20];
  int i = get_local_id(0), mine = i;
  if (i < count) { SIXTEEN(ALWAYS) }
  numbers[i] = mine;
}

// 160 steps bring each number back to its place. The group counts them in a value that it shares.
// test: run --entry hundreds --global 20 --local 20 --arg numbers.npy --arg choices.npy --save 0=- --width 4
// line: 90 91 92 93 94 95 96 97 98 99 100 101 102 103 104 105 106 107 108 109
#define COUNTED(n) PASS passes += choices[n];
#define EIGHTY SIXTEEN(COUNTED) SIXTEEN(COUNTED) SIXTEEN(COUNTED) SIXTEEN(COUNTED) SIXTEEN(COUNTED)
kernel void hundreds(global int *numbers, global const int *choices) {
  local int tile[20];
  int i = get_local_id(0), mine = numbers[i], passes = 0;
  EIGHTY EIGHTY
  numbers[i] = mine + passes;
}
