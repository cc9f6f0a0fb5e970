; Each has its scope and its order. In LLVM an order holds for all memory: 0x300 is global and local.
; build: writer
; test: spirv-dis
; check: OpAtomicLoad %uint %global %uint_2 %uint_770
; check: OpAtomicStore %local %uint_3 %uint_772
; check: OpAtomicUMax %uint %global %uint_1 %uint_776
; check: OpAtomicCompareExchange %uint %global %uint_0 %uint_784 %uint_770
target triple = "spir64-unknown-unknown"
define spir_kernel void @orders(ptr addrspace(1) %global, ptr addrspace(3) %local) {
  %seen = load atomic i32, ptr addrspace(1) %global syncscope("workgroup") acquire, align 4
  store atomic i32 %seen, ptr addrspace(3) %local syncscope("subgroup") release, align 4
  %old = atomicrmw umax ptr addrspace(1) %global, i32 7 syncscope("device") acq_rel
  %pair = cmpxchg ptr addrspace(1) %global, i32 %old, i32 9 seq_cst acquire
  ret void
}
