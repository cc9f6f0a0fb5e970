// A hint is left out where the version does not allow it.
// build: writer -cl-std=CL2.0 --spirv-max-version=1.2
// test: spirv-dis
// check: Version: 1.0
// not: PartialCount
kernel void loop(global int *out, int n) {
  __attribute__((opencl_unroll_hint(4))) for (int i = 0; i < n; i++) out[i] += 3;
}
