// A kernel that runs one work-item at a time says why.
// test: lower --entry lock --explain
// test: lower --entry lock --explain --width 8
// check: width 1, because a loop waits on an atomic
// test: run --entry lock --global 100 --arg zeros:i32:2 --save 0=- --width 8
// line: 0 100
// test: lower --entry ragged --explain --cpu x86-64
// check: width 1, because gathers and idle lanes would cost more
// test: lower --entry ragged --explain --width 1
// check: width 1, because it was asked for
// test: lower --entry reverse --explain --local 1
// check: width 1, because a group has one work-item
// A compare-and-swap that is only retried waits for nobody, and nor does one that leaves the loop's end alone.
// test: lower --entry retry --explain --width 8
// check: width 8
// test: run --entry retry --global 100 --arg zeros:f32:3 --arg zeros:i32:4 --save 0=- --save 1=- {--width=8|--width=1}
// line: 17 16.5 16.5
// line: 1 1 1 3
kernel void retry(global float *sums, global int *claims) {
    volatile global int *sum = (global int *)&sums[get_global_id(0) % 3];
    int seen = *sum, before;
    do {
        before = seen;
        seen = atomic_cmpxchg(sum, before, as_int(as_float(before) + 0.5f));
    } while (seen != before);
    for (int at = 0; at < get_global_id(0) % 4; at++)
        if (atomic_cmpxchg(&claims[at], 0, 1) == 0) atomic_inc(&claims[3]);
}

kernel void lock(global int *cells) {
    while (atomic_cmpxchg(&cells[0], 0, 1) != 0) {}
    ((volatile global int *)cells)[1]++;
    atomic_xchg(&cells[0], 0);
}

kernel void ragged(global int *starts, global int *links, global int *sums) {
    int sum = 0;
    for (int at = starts[get_global_id(0)]; at < starts[get_global_id(0) + 1]; at++)
        sum += links[links[links[at]]];
    sums[get_global_id(0)] = sum;
}

kernel void reverse(global int *data) { data[get_global_id(0)] = get_local_size(0) - get_local_id(0); }
