// LLVM's SPIR-V back end leaves these as imports, and gives `any` integers. Only the unsigned minimum of -1 and 5 is 5.
// build: clang-22 -cl-std=CL1.2
// input: a.npy i32 0 0 -1 -1 0 0 256 -256
// test: run --global 4 --arg a.npy --save 0=-
// line: 4 -4 -1 5 9 1 256 -256
kernel void k(global int *a) {
    atomic_inc(a);
    atomic_dec(a + 1);
    atomic_min(a + 2, 5);
    atomic_min((global uint *)a + 3, 5u);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(a + 4, 9);
    atomic_max(a + 5, any((int2)(a[6], a[7])));
}
