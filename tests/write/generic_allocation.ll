; An allocation that gives a generic pointer is private memory.
; build: writer
; test: translate
; check: alloca i32
; check: addrspacecast ptr
target triple = "spir64-unknown-unknown"
define spir_func i32 @f(i32 %value) {
  %place = alloca i32, addrspace(4)
  store i32 %value, ptr addrspace(4) %place
  %again = load i32, ptr addrspace(4) %place
  ret i32 %again
}
