// On NVPTX, an update with the scope of all devices repeats until no other has come between.
// test: translate --target nvptx64 -O
// check: fence release
// check: load atomic i32, ptr addrspace(1) %counter monotonic
// check: phi i32
// next: sub i32 %{{.*}}, %by
// next: cmpxchg ptr addrspace(1) %counter
// check: br i1
// check: fence acq_rel
// not: atomicrmw
// not: syncscope
// test: translate --target amdgcn -O
// check: atomicrmw sub ptr addrspace(1) %counter, i32 %by release
kernel void k(global atomic_int *counter, int by, global int *old) {
  *old = atomic_fetch_sub_explicit(counter, by, memory_order_release, memory_scope_all_svm_devices);
}
