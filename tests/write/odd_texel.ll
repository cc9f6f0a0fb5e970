; Texels of 64-bit integers are only for shaders.
; test: translate -o out.spv --spirv-ext=+all
; error: is not supported
target triple = "spir64-unknown-unknown"
define spir_func void @f(target("spirv.Image", i64, 1, 0, 0, 0, 0, 0, 0) %handle) {
  ret void
}
