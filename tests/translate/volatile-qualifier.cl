// From OpenCL C, a `volatile` parameter makes only its own accesses volatile.
// build: -O0
// build: writer
// test: translate
// count: 1 load volatile
// not: store volatile
kernel void k(volatile global int *flag, global int *out) { *out = *flag; }
