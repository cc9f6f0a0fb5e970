; Constructors run by priority, and not in the order of their list.
; build: writer
; test: run --entry read --global 2 --arg zeros:i32:1 --save 0=-
; line: 12
target triple = "spir64-unknown-unknown"
@digits = internal addrspace(1) global i32 0
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 200, ptr @later, ptr null }, { i32, ptr, ptr } { i32 100, ptr @sooner, ptr null }]
define internal void @append(i32 %digit) {
  %old = load i32, ptr addrspace(1) @digits
  %shifted = mul i32 %old, 10
  %new = add i32 %shifted, %digit
  store i32 %new, ptr addrspace(1) @digits
  ret void
}
define internal void @later() {
  call void @append(i32 2)
  ret void
}
define internal void @sooner() {
  call void @append(i32 1)
  ret void
}
define spir_kernel void @read(ptr addrspace(1) %out) {
  %value = load i32, ptr addrspace(1) @digits
  store i32 %value, ptr addrspace(1) %out
  ret void
}
