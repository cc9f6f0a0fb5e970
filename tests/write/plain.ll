; A kernel that needs nothing gets the first version, and no capability but those of every kernel.
; build: writer
; test: spirv-dis
; check: Version: 1.0
; check: OpCapability Addresses
; next: OpCapability Kernel
; next: OpMemoryModel Physical32 OpenCL
; next: OpEntryPoint Kernel %copy "copy"
; not: OpBitcast
; not: OpExtension
target triple = "spir-unknown-unknown"
define spir_kernel void @copy(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %value = load float, ptr addrspace(1) %from
  store float %value, ptr addrspace(1) %to
  ret void
}
