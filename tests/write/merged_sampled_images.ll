; A sampled image may be neither merged nor stored, so its image and its sampler are merged instead.
; build: writer
; test: spirv-dis
; check: OpSampledImage
; check: OpImageSampleExplicitLod %v4float
target triple = "spirv64-unknown-unknown"
%image = type target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0)
%sampled = type target("spirv.SampledImage", void, 1, 0, 0, 0, 0, 0, 0)
declare spir_func %sampled @_Z20__spirv_SampledImagePU3AS133__spirv_Image__void_1_0_0_0_0_0_0PU3AS215__spirv_Sampler(%image, target("spirv.Sampler"))
declare spir_func <4 x float> @_Z38__spirv_ImageSampleExplicitLod_Rfloat4PU3AS140__spirv_SampledImage__void_1_0_0_0_0_0_0Dv2_iif(%sampled, <2 x i32>, i32, float)
define spir_kernel void @k(%image %a, %image %b, target("spirv.Sampler") %s, target("spirv.Sampler") %t, i32 %n, ptr addrspace(1) %out) {
entry:
  %first = call spir_func %sampled @_Z20__spirv_SampledImagePU3AS133__spirv_Image__void_1_0_0_0_0_0_0PU3AS215__spirv_Sampler(%image %a, target("spirv.Sampler") %s)
  %second = call spir_func %sampled @_Z20__spirv_SampledImagePU3AS133__spirv_Image__void_1_0_0_0_0_0_0PU3AS215__spirv_Sampler(%image %b, target("spirv.Sampler") %t)
  br label %loop
loop:
  %which = phi %sampled [ %first, %entry ], [ %next, %loop ]
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %texel = call spir_func <4 x float> @_Z38__spirv_ImageSampleExplicitLod_Rfloat4PU3AS140__spirv_SampledImage__void_1_0_0_0_0_0_0Dv2_iif(%sampled %which, <2 x i32> zeroinitializer, i32 2, float 0.0)
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to
  %j = add i32 %i, 1
  %is_late = icmp ugt i32 %j, 3
  %next = select i1 %is_late, %sampled %second, %sampled %which
  %goes_on = icmp ult i32 %j, %n
  br i1 %goes_on, label %loop, label %done
done:
  ret void
}
