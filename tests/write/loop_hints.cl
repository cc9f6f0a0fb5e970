// build: writer -cl-std=CL2.0
// test: spirv-dis
// check: Version: 1.4
// check: OpLoopMerge {{%\w+ %\w+}} Unroll
// check: OpLoopMerge {{%\w+ %\w+}} DontUnroll
// check: OpLoopMerge {{%\w+ %\w+}} PartialCount 4
// count: 3 OpLoopMerge
kernel void loops(global int *out, int n) {
  __attribute__((opencl_unroll_hint)) for (int i = 0; i < n; i++) out[i] += 1;
  __attribute__((opencl_unroll_hint(1))) for (int i = 0; i < n; i++) out[i] += 2;
  __attribute__((opencl_unroll_hint(4))) for (int i = 0; i < n; i++) out[i] += 3;
  for (int i = 0; i < n; i++) out[i] += 4;
}
