; `Restrict` takes no operand.
; test: translate -o out.spv
; error: its metadata of decorations is malformed
target triple = "spir64-unknown-unknown"
@variable = addrspace(1) global i32 0, !spirv.Decorations !{!{i32 19, i32 1}}
