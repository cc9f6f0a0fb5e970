// Each work-item recurses to its own depth, with variables of its own at every level.
// build: clang+writer -O0
// build: clang+writer -O2
// test: run --entry fibonacci --global 11 --arg zeros:i32:11 --save 0=- {--width=1|--width=4|--checked}
// line: 0 1 1 2 3 5 8 13 21 34 55
// test: run --entry parity --global 6 --arg zeros:i32:6 --save 0=- {--width=1|--width=4|--checked}
// line: 1 0 1 0 1 0
// test: run --entry frames --global 5 --arg zeros:i32:5 --save 0=- {--width=1|--width=4|--checked}
// line: 0 1 3 6 10
// test: run --entry tree --global 8 --local 8 --arg zeros:i32:8 --save 0=- {--width=1|--width=4|--checked}
// line: 28 28 28 28 28 28 28 28
// test: run --entry endless --global 3 --arg zeros:i32:3 {--width=4|--checked}
// error: overflows its stack
int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
kernel void fibonacci(global int *out) { out[get_global_id(0)] = fib(get_global_id(0)); }

int is_odd(int n);
__attribute__((noinline)) int is_even(int n) { return n == 0 ? 1 : 1 - (1 - is_odd(n - 1)) % 2; }
__attribute__((noinline)) int is_odd(int n) { return n == 0 ? 0 : is_even(n - 1); }
kernel void parity(global int *out) { out[get_global_id(0)] = is_even(get_global_id(0)); }

// Each level adds to a variable of its caller's.
__attribute__((noinline)) void add_down(int n, int *total) {
    int own = n;
    if (n > 0) add_down(n - 1, &own);
    *total += own;
}
kernel void frames(global int *out) {
    int total = 0;
    add_down(get_global_id(0), &total);
    out[get_global_id(0)] = total;
}

void fold(local int *sums, int half_size) {
    if (half_size < get_local_size(0) / 2) fold(sums, 2 * half_size);
    if (get_local_id(0) < half_size) sums[get_local_id(0)] += sums[get_local_id(0) + half_size];
    barrier(CLK_LOCAL_MEM_FENCE);
}
kernel void tree(global int *out) {
    local int sums[8];
    sums[get_local_id(0)] = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    fold(sums, 1);
    out[get_global_id(0)] = sums[0];
}

int descend(global int *depth) { return ++*depth < 0 ? 7 : descend(depth) / *depth + 3; }
kernel void endless(global int *out) { out[get_global_id(0)] = descend(out + get_global_id(0)); }
