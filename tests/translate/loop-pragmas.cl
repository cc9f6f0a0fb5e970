// A pragma reaches the right loop's latch, in a nest with a call of a function that is defined later.
// build: -O0
// build: -O1 -fno-unroll-loops -Xclang -disable-llvm-passes --spirv-ext=+SPV_INTEL_unstructured_loop_controls
// test: translate
// check: call spir_func void @later(
// check: br label %for.cond1, !llvm.loop
// check: br label %for.cond, !llvm.loop
// check: !{!"llvm.loop.unroll.disable"}
// check: !{!"llvm.loop.unroll.count", i32 4}
// count: 2 distinct
void later(global int *a);

kernel void k(global int *a, int n) {
#pragma unroll 4
    for (int i = 0; i < n; i++) {
#pragma nounroll
        for (int j = 0; j < n; j++) later(a + j);
    }
}

void later(global int *a) { ++*a; }
