// An instruction raises the version to the first that has it.
// build: writer
// test: spirv-dis
// check: Version: 1.3
// check: OpCapability GroupNonUniformShuffle
// not: OpExtension
// not: OpCapability Int8
kernel void swap(global int *out) { *out = sub_group_shuffle(*out, 1); }
