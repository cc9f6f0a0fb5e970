// build: writer -cl-std=CL2.0
// test: spirv-dis
// check: OpExecutionMode %shaped LocalSize 8 4 1
// check: OpExecutionMode %shaped VecTypeHint 262149
// check: OpExecutionMode %hinted LocalSizeHint 2 1 1
// check: OpString "kernel_arg_type.shaped.Count*,char,"
// check: OpString "kernel_arg_type_qual.shaped.restrict const,,"
// check: OpSource OpenCL_C 200000
// check: OpName %counts "counts"
// test: inspect
// check: counts
typedef uint Count;

__attribute__((reqd_work_group_size(8, 4, 1), vec_type_hint(float4)))
kernel void shaped(global const Count *restrict counts, char step) {}

__attribute__((work_group_size_hint(2, 1, 1)))
kernel void hinted(void) {}
