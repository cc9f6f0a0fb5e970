; What a kernel cannot do without is refused, with the ways to allow it.
; test: translate -o out.spv --spirv-max-version=1.2
; error: this needs the capability GroupNonUniformShuffle, and so SPIR-V 1.3, which is not allowed
; test: translate -o out.spv {--spirv-ext=-all|--spirv-ext=+all,-SPV_INTEL_function_pointers}
; error: SPV_INTEL_function_pointers, which is not allowed
; test: translate -o out.spv --spirv-ext=+SPV_INTEL_function_pointers
; not: error
target triple = "spir64-unknown-unknown"
declare spir_func i32 @_Z17sub_group_shuffleij(i32, i32)
define spir_func i32 @through(ptr %callee) {
  %first = call spir_func i32 @_Z17sub_group_shuffleij(i32 5, i32 1)
  %second = call spir_func i32 %callee(i32 %first)
  ret i32 %second
}
