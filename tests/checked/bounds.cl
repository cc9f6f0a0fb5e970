// An access is checked against the object that its pointer came from, with all 64 bits of its offset.
// build: -O0
// build: -O2
// build: clang-22 -O2 -fno-discard-value-names
// input: a.npy i32 0..100
// test: run --checked --entry shift --global 100 --arg a.npy --arg zeros:i32:100 --arg i64:0 --save 1=- --width {1|4|32}
// check: 97 98 99
// test: run --checked --entry shift --global 100 --arg a.npy --arg zeros:i32:100 --arg i64:3 --width {1|4|32}
// error: work-item (97) reads 4 bytes at offset 400 of argument 0 ({{.*}}), which has 400 bytes
// test: run --checked --entry shift --global 100 --arg a.npy --arg zeros:i32:100 --arg i64:-1
// error: work-item (0) reads 4 bytes at offset -4 of argument 0
// test: run --checked --entry shift --global 100 --arg a.npy --arg zeros:i32:100 --arg i64:4294967296
// error: work-item (0) reads 4 bytes at offset 17179869184 of argument 0
// test: run --checked --entry shift --global 100 --arg a.npy --arg zeros:i32:50 --arg i64:0
// error: work-item (50) writes 4 bytes at offset 200 of argument 1
kernel void shift(global const int *in, global int *out, long by) {
  out[get_global_id(0)] = in[get_global_id(0) + by];
}

// test: run --checked --entry either --global 60 --arg a.npy --arg zeros:i32:40 --width {1|16}
// error: work-item (41) writes 4 bytes at offset 164 of argument 1
kernel void either(global int *even, global int *odd) {
  int i = get_global_id(0);
  (i % 2 ? odd : even)[i] = 1;
}

// test: run --checked --entry private_array --global 6 --arg a.npy --save 0=- --width {1|16}
// check: 1 2 3 4 5 6 6 7
// test: run --checked --entry private_array --global 7 --arg a.npy --width {1|16}
// error: work-item (6) reads 4 bytes at offset 24 of variable {{.*}}, which has 24 bytes
kernel void private_array(global int *a) {
  int i = get_global_id(0), table[6];
  for (int j = 0; j < 6; j++) table[j] = j + a[99] - 98;
  a[i] = table[a[i]];
}

// The next local variable lies right after this one.
// test: run --checked --entry local_array --global 17 --local 17 --arg a.npy --arg local:68
// error: work-item (16) writes 4 bytes at offset 64 of variable {{.*}}tile
// test: run --checked --entry local_array --global 16 --local 16 --arg a.npy --arg local:60
// error: work-item (15) writes 4 bytes at offset 60 of argument 1
kernel void local_array(global int *a, local int *more) {
  local int tile[16];
  int i = get_local_id(0);
  tile[i] = more[i] = a[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  a[i] = tile[15 - i % 16] + more[0];
}

// test: run --checked --entry built_ins --global 26 --arg a.npy --arg zeros:i32:200
// error: work-item (25) reads 16 bytes at offset 400 of argument 0
// test: run --checked --entry built_ins --global 25 --arg a.npy --arg zeros:i32:99
// error: work-item (24) writes 4 bytes at offset 396 of argument 1
kernel void built_ins(global int *a, global int *counts) {
  atomic_add(&counts[vload4(get_global_id(0), a).w], 1);
}

// test: run --checked --entry misaligned --global 1 --arg a.npy --arg i32:6
// error: misaligned access at offset 6 of argument 0 ({{.*}}), which needs a multiple of 4 bytes
kernel void misaligned(global char *a, int at) { *(global int *)(a + at) = 1; }

// test: run --checked --entry null --global 4 --arg a.npy --arg zeros:i32:4
// error: work-item (3) reads 4 bytes at offset 0 of a null pointer
kernel void null(global int *a, global int *out) {
  int i = get_global_id(0);
  global int *volatile p = a[i] == 3 ? 0 : a;
  out[i] = *p;
}

// A pointer that has been an integer is looked up by its address.
// test: run --checked --entry through_integer --global 4 --arg a.npy --arg i64:8 --save 0=-
// check: 0 1 -1 -1 -1 -1 6
// test: run --checked --entry through_integer --global 4 --arg a.npy --arg i64:392
// error: work-item (2) writes 4 bytes through a pointer into no argument or variable
kernel void through_integer(global int *a, ulong by) {
  *(global int *)((ulong)(a + get_global_id(0)) + by) = -1;
}
