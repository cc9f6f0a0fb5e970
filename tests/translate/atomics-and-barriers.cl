// Only OpenCL 2.0 and SPIR-V's own spelling keep scopes and orders.
// build: -O0
// test: translate --builtins opencl1.2
// check: @_Z10atomic_maxPU3AS4Vjj(
// check: @_Z11atomic_xchgPU3AS4Vii(
// check: @_Z14atomic_cmpxchgPU3AS1Viii(ptr addrspace(1) %{{\w+}}, i32 1, i32 2)
// check: @_Z7barrierj(i32 1)
// next: @_Z17sub_group_barrierj(i32 2)
// next: @_Z9mem_fencej(i32 4)
// check: = { convergent nounwind }
// test: translate --builtins opencl2.0
// check: @_Z25atomic_fetch_max_explicitPU3AS4VU7_Atomicjj12memory_order12memory_scope(ptr addrspace(4) %{{\w+}}, i32 7, i32 2, i32 1)
// check: @_Z21atomic_store_explicitPU3AS4VU7_Atomicii12memory_order12memory_scope(ptr addrspace(4) %{{\w+}}, i32 8, i32 5, i32 2)
// check: i1 @_Z39atomic_compare_exchange_strong_explicitPU3AS4VU7_AtomiciPU3AS4ii12memory_orderS4_12memory_scope(
// check: @_Z18work_group_barrierj12memory_scope(i32 1, i32 1)
// next: @_Z17sub_group_barrierj12memory_scope(i32 2, i32 4)
// next: @_Z22atomic_work_item_fencej12memory_order12memory_scope(i32 4, i32 3, i32 3)
// test: translate --builtins spirv
// check: @_Z18__spirv_AtomicUMaxPU3AS4jiij(ptr addrspace(4) %{{\w+}}, i32 2, i32 2, i32 7)
// check: @_Z22__spirv_ControlBarrieriii(i32 2, i32 2, i32 272)
kernel void k(global atomic_uint *a, global int *old) {
    atomic_fetch_max_explicit(a, 7u, memory_order_acquire, memory_scope_work_group);
    atomic_store(a, 8u);
    atomic_cmpxchg(old, 1, 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_sub_group);
    atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_release, memory_scope_all_svm_devices);
}
