; The instructions of OpenCL.std take no bfloat.
; test: translate -o out.spv --spirv-ext=+all
; error: computing with bfloat is not supported
target triple = "spir64-unknown-unknown"
declare spir_func bfloat @_Z15__spirv_ocl_nant(i16)
define spir_func bfloat @f(i16 %code) {
  %nan = call spir_func bfloat @_Z15__spirv_ocl_nant(i16 %code)
  ret bfloat %nan
}
