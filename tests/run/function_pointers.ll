; Each work-item calls the function that a table holds for it.
; test: run --global 6 --arg zeros:i32:6 --save 0=- {--width=1|--width=4|--checked}
; line: 0 -1 4 -3 16 -5
target triple = "spir64"

@table = internal addrspace(1) constant [2 x ptr] [ptr @square, ptr @negate]

define spir_func i32 @square(i32 %x) {
  %result = mul i32 %x, %x
  ret i32 %result
}

define spir_func i32 @negate(i32 %x) {
  %result = sub i32 0, %x
  ret i32 %result
}

define spir_kernel void @k(ptr addrspace(1) %out) {
  %id = call spir_func i64 @_Z13get_global_idj(i32 0)
  %which = and i64 %id, 1
  %entry = getelementptr ptr, ptr addrspace(1) @table, i64 %which
  %function = load ptr, ptr addrspace(1) %entry
  %x = trunc i64 %id to i32
  %result = call spir_func i32 %function(i32 %x)
  %place = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %result, ptr addrspace(1) %place
  ret void
}

declare spir_func i64 @_Z13get_global_idj(i32)
