; A work-group would not find these values.
; test: translate -o out.spv
; error: @table: an initialiser of local memory is not supported
target triple = "spir64-unknown-unknown"
@table = addrspace(3) global [2 x i32] [i32 1, i32 2]
