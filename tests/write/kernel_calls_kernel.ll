; SPIR-V forbids a call of an entry point, so the body becomes a function of its own.
; build: writer
; test: run --entry outer --global 1 --arg zeros:i32:1 --save 0=-
; line: 2
; test: run --entry inner --global 1 --arg zeros:i32:1 --save 0=-
; line: 1
target triple = "spir64-unknown-unknown"
define spir_kernel void @inner(ptr addrspace(1) %out) {
  %old = load i32, ptr addrspace(1) %out
  %new = add i32 %old, 1
  store i32 %new, ptr addrspace(1) %out
  ret void
}
define spir_kernel void @outer(ptr addrspace(1) %out) {
  call spir_kernel void @inner(ptr addrspace(1) %out)
  call spir_kernel void @inner(ptr addrspace(1) %out)
  ret void
}
