; Where the metadata does not name a handle in clang's words, its use shows what it is.
; build: writer
; test: spirv-dis
; check: OpTypeImage
; check: OpImageQuerySizeLod
target triple = "spir64-unknown-unknown"
declare spir_func i32 @_Z15get_image_width14ocl_image2d_ro(ptr addrspace(1))
define spir_kernel void @k(ptr addrspace(1) %image) !kernel_arg_type !{!"__read_only image2d_t"} {
  %width = call spir_func i32 @_Z15get_image_width14ocl_image2d_ro(ptr addrspace(1) %image)
  ret void
}
