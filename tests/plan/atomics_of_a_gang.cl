// Each version makes one update for all its parts, and each lane gets the value that its own would have found.
// input: counter.npy i32 1000
// test: lower --entry draw --cpu x86-64-v3 --local 32 --plan 'lanes=8 parts=4x1 versions=both' --dump-after emit
// count: 2 atomicrmw
// test: run --entry draw --global 32 --local 32 --arg counter.npy --arg zeros:i32:32 --save 0=- --save 1=- --plan 'lanes=8 parts=4x1'
// line: 725
// line: 0 1000 999 0 997 993 0 988 0 0 0 0 0 0 0 0 981 965 0 948 929 0 909 887 0 864 839 0 813 785 0 756
kernel void draw(global int *counter, global int *found) {
    int id = get_local_id(0);
    if (id % 3 != 0 && id / 8 != 1) found[id] = atomic_sub(counter, id);
}

// A loop that fills a queue gets parts to share its atomic.
// test: lower --entry enqueue --cpu znver4 --explain
// check: lanes=16 axis=x region=0 parts=4x1
kernel void enqueue(global int *queue, global int *tail, global const int *counts) {
    int id = get_global_id(0);
    for (int k = 0; k < counts[id]; k++) queue[atomic_inc(tail)] = id;
}
