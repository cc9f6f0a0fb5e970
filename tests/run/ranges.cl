// Each item of a range runs once, on any number of threads.
// test: run --entry count --global 7,5,3 --arg zeros:u64:2 --save 0=- --threads {1|3}
// test: run --entry count --global 7,5,3 --local 4,2,2 --arg zeros:u64:2 --save 0=- --repeat 3 --cpu {cpus}
// test: run --entry count --groups 1,5,1 --local 7,1,3 --arg zeros:u64:2 --save 0=-
// line: 105 315
// test: run --entry count --global 2 --offset 0x100000000 --arg zeros:u64:2 --save 0=-
// line: 2 8589934593
// test: run --entry count --global {0|4,0} --arg zeros:u64:2 --save 0=-
// line: 0 0
// test: run --entry count --global 4 --arg zeros:u64:2 --json --repeat 2 --threads 3 --width 4
// line: {"compile_ms":{{[0-9.e-]+}},"run_ms":[{{[0-9.e-]+,[0-9.e-]+}}],"simd_width":4,"sub_group_size":4,"threads":3}
//
// test: run --entry count --global 0x100000000,0x100000000 --arg zeros:u64:2
// test: run --entry count --global 2 --offset 0xffffffffffffffff --arg zeros:u64:2
// error: does not fit in 64 bits
// test: run --entry count --global 4,4 --local 2 --arg zeros:u64:2
// error: the group size has 1 dimensions, and the range 2
// test: run --entry count --global 4 --local 0 --arg zeros:u64:2
// error: is empty
// test: run --entry count --global 4 --local 65537 --arg zeros:u64:2
// error: past the limit of 65536
// test: run --entry count --groups 4 --arg zeros:u64:2
// error: needs a group size
// test: run --entry fixed --global 8 --local 2
// test: lower --entry fixed --local 2
// error: the module requires [4, 1, 1]
// test: run --global 1
// error: count, fixed
// test: run --entry fixed --global 4 --cpu pentium
// usage: x86-64-v3
// test: lower --entry fixed --width 3
// usage: no power of two
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

kernel void count(global ulong *out) {
    atom_add(&out[0], 1);
    atom_add(&out[1], get_global_id(0));
}

__attribute__((reqd_work_group_size(4, 1, 1))) kernel void fixed(void) {}
