// OpenCL 1.2's atomics have no order, so fences give them the one that the module asks for.
// test: translate --builtins opencl1.2
// check: void @_Z9mem_fencej(i32 3)
// next: @_Z11atomic_xchg
// next: @_Z10atomic_add
// next: @_Z9mem_fencej(i32 3)
// next: @_Z10atomic_sub
// check: @_Z9mem_fencej(i32 3)
// next: @_Z9atomic_or
// next: @_Z9mem_fencej(i32 3)
// next: @_Z10atomic_inc
// next: ret void
kernel void k(global atomic_int *all, local atomic_int *group, global int *old) {
  atomic_store_explicit(all, 1, memory_order_release, memory_scope_device);
  atomic_load_explicit(all, memory_order_acquire, memory_scope_device);
  atomic_fetch_sub_explicit(all, 1, memory_order_relaxed, memory_scope_device);
  atomic_fetch_or_explicit(group, 1, memory_order_acq_rel, memory_scope_work_group);
  atomic_inc(old);
}

// A sequentially consistent load must not pass a store that precedes it.
// test: translate --builtins opencl1.2 --entry in_sequence
// check: call spir_func void @_Z9mem_fencej(
// next: @_Z11atomic_xchg
// next: @_Z9mem_fencej(
// check: @_Z9mem_fencej(
// next: @_Z10atomic_add
// next: @_Z9mem_fencej(
kernel void in_sequence(global atomic_int *x, global atomic_int *y, global int *seen) {
  atomic_store(x, 1);
  *seen = atomic_load(y);
}
