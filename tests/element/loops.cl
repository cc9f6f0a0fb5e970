// What the loops over work-items say of themselves.
// test: lower --entry twice --width 1
// check: !llvm.access.group
// check: !"llvm.loop.mustprogress"
// check: !"llvm.loop.parallel_accesses"
// not: llvm.loop.isvectorized
// test: lower --entry twice --cpu x86-64-v3
// check: !"llvm.loop.isvectorized", i32 1
// not: parallel_accesses
kernel void twice(global float *a, global const float *b) { a[get_global_id(0)] = 2 * b[get_global_id(0)]; }

// An atomic makes the work-items depend on each other.
// test: lower --entry count --width 1
// check: !"llvm.loop.mustprogress"
// not: parallel_accesses
kernel void count(global int *a) { a[1 + get_global_id(0)] = atomic_inc(a); }

// test: lower --entry twice --width 1 --loop-hint unroll=disable --loop-hint unroll_count=4
// usage: unroll=disable and unroll_count contradict each other
// test: lower --entry twice --width 1 --loop-hint unroll=full --loop-hint vectorize
// usage: contradict
// test: lower --entry twice --width 1 --loop-hint unroll_count=2 --loop-hint unroll_count=4
// usage: contradicts an earlier hint
// test: lower --entry twice --loop-hint vectorize_width=4
// usage: needs a width of 1
// test: lower --entry twice --loop-hint align=3
// usage: a power of two
// test: lower --entry twice --loop-hint speed
// usage: the keys are vectorize,
