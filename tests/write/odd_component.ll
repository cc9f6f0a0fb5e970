; No wider integer can stand in within such a type.
; test: translate -o out.spv --spirv-ext=+all
; error: the type i4 within another is not supported
target triple = "spir64-unknown-unknown"
define spir_func void @f(target("spirv.CooperativeMatrixKHR", i4, 3, 8, 8, 0) %handle) {
  ret void
}
