// LLVM lets nothing call a kernel, so one that is called is a function behind its entry point.
// build: -O0
// test: translate
// check: define spir_kernel void @inner(
// next: call spir_func void @inner.1(
// check: define spir_kernel void @outer(
// check: call spir_func void @inner.1(
// count: 3 define
kernel void inner(global int *a) { *a = 1; }
kernel void outer(global int *a) { inner(a); }
