; Up to version 16, clang gives images and samplers as pointers. Names and metadata say what they are.
; build: writer
; test: spirv-dis
; check: OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly
; check: OpConstantSampler {{%\w+}} ClampToEdge 0 Nearest
; check: OpImageSampleExplicitLod %v4float
; not: Import
target triple = "spir64-unknown-unknown"
declare spir_func ptr addrspace(2) @__translate_sampler_initializer(i32)
declare spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(ptr addrspace(1), ptr addrspace(2), <2 x i32>)
define internal spir_func <4 x float> @corner(ptr addrspace(1) %image) {
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %image, ptr %slot
  %again = load ptr addrspace(1), ptr %slot
  %sampler = call spir_func ptr addrspace(2) @__translate_sampler_initializer(i32 18)
  %texel = call spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(ptr addrspace(1) %again, ptr addrspace(2) %sampler, <2 x i32> zeroinitializer)
  ret <4 x float> %texel
}
define spir_kernel void @sample(ptr addrspace(1) %image, ptr addrspace(1) %out) {
  %texel = call spir_func <4 x float> @corner(ptr addrspace(1) %image)
  store <4 x float> %texel, ptr addrspace(1) %out
  ret void
}
