; C++ for OpenCL makes each constructor a kernel. They run by priority, and after every variable has its value.
; build: writer
; test: run --entry read --global 1 --arg zeros:i32:1 --save 0=-
; line: 712
target triple = "spir64-unknown-unknown"
%node = type { i32, ptr addrspace(1) }
@digits = internal addrspace(1) global %node { i32 7, ptr addrspace(1) @digits }
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 200, ptr @later, ptr null }, { i32, ptr, ptr } { i32 100, ptr @sooner, ptr null }]
define internal void @append(i32 %digit) {
  %old = load i32, ptr addrspace(1) @digits
  %shifted = mul i32 %old, 10
  %new = add i32 %shifted, %digit
  store i32 %new, ptr addrspace(1) @digits
  ret void
}
define internal spir_kernel void @later() {
  call void @append(i32 2)
  ret void
}
define internal spir_kernel void @sooner() {
  call void @append(i32 1)
  ret void
}
define spir_kernel void @read(ptr addrspace(1) %out) {
  %value = load i32, ptr addrspace(1) @digits
  store i32 %value, ptr addrspace(1) %out
  ret void
}
