// With -cl-std=CL3.0, LLVM's SPIR-V back end left most of these built-ins as imports.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
constant int table[3] = {10, 20, 30};
constant int *constant second = &table[1];
inline int is_global(int *pointer) { return to_global(pointer) != 0 && to_local(pointer) == 0; }

kernel void k(global int *a) {
    atomic_inc(&a[0]);
    atomic_max((global uint *)&a[1], 5 + get_global_id(0));
    atomic_fetch_min_explicit((global atomic_int *)&a[2], -7, memory_order_relaxed, memory_scope_device);
    atomic_cmpxchg(&a[3], 3, 33);
    read_mem_fence(CLK_GLOBAL_MEM_FENCE);
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_global_id(0) == 0) {
        atomic_xchg((global float *)&a[4], as_float(44));
        a[5] = convert_half_rtp(2044 + a[5]);
        a[6] = convert_uchar_sat(-a[6]) + convert_int((char)-a[6]);
        a[7] = is_global(a) + *second;
    }
}
