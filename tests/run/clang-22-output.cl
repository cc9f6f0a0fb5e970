// LLVM's SPIR-V back end leaves these built-ins as imports, masks a long as if it were an int, and
// gives a long16 an alignment of -128.
// build: clang-22 -O0 -cl-std=CL3.0
// input: out.npy i32 0*8
// test: run --global 1 --arg out.npy --arg i64:4294967551 --save 0=-
// line: 255 2050 2048 200 -3 -1 1 0
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global int *out, long wide) {
    long16 copies = wide;
    out[0] = (uchar)copies.s9;
    out[1] = convert_half_rtp(out[0] + 1794);
    out[2] = convert_half2_rtz((float2)(out[0] + 1794.9f)).y;
    out[3] = convert_half((uchar)(out[0] - 55));
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    atomic_fetch_min((global atomic_int *)&out[4], -3);
    atomic_fetch_max_explicit((global atomic_uint *)&out[5], -1u, memory_order_relaxed, memory_scope_device);
    out[6] = to_global((int *)out) != 0;
    out[7] = to_local((int *)out) != 0;
}
