// LLVM's back end mixes two storage classes of function pointers.
// build: clang-22 -O0 -mllvm -spirv-ext=+SPV_INTEL_function_pointers
// test: translate
// check: select i1 %{{\w+}}, ptr @up, ptr @down
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
int up(int x) { return x + 1; }
int down(int x) { return x - 1; }
kernel void k(global int *all) {
    int (*step)(int) = all[0] ? up : down;
    all[1] = step(all[2]);
}
