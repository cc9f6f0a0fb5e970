; A constructor that the optimiser could evaluate still runs only once.
; build: writer
; test: roundtrip -O
; check: 1 same
target triple = "spir64-unknown-unknown"
@count = addrspace(1) global i32 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 100, ptr @step, ptr null }]
define internal void @step() {
  %old = load i32, ptr addrspace(1) @count
  %new = add i32 %old, 1
  store i32 %new, ptr addrspace(1) @count
  ret void
}
define spir_kernel void @read(ptr addrspace(1) %out) {
  %value = load i32, ptr addrspace(1) @count
  store i32 %value, ptr addrspace(1) %out
  ret void
}
