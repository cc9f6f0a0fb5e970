// A kernel may be contracted unless it reaches arithmetic that clang has left apart.
// build: writer
// test: spirv-dis
// count: 1 ContractionOff
// check: OpExecutionMode %exact ContractionOff
// check: mad
float apart(float a, float b, float c) {
#pragma OPENCL FP_CONTRACT OFF
  return a * b + c;
}

kernel void exact(global float *x) { *x = apart(x[0], x[1], x[2]); }

kernel void fused(global float *x) { *x = x[0] * x[1] + x[2]; }
