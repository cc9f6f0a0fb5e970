// In OpenCL's dialects a sampled image is two arguments, and in SPIR-V's it has a type.
// build: -O0
// test: translate
// check: call spir_func ptr addrspace(2) @__translate_sampler_initializer(i32 39)
// check: @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_f(ptr addrspace(1)
// check: float @_Z11read_imagef26ocl_image2d_array_depth_roDv4_i(
// check: @_Z12read_imageui14ocl_image2d_roDv2_i(
// check: @_Z13write_imageui14ocl_image3d_woDv4_iDv4_j(
// check: @_Z13get_image_dim26ocl_image2d_array_depth_ro(
// check: i64 @_Z20get_image_array_size26ocl_image2d_array_depth_ro(
// check: @_Z23get_image_channel_order14ocl_image3d_wo(
// next: sub i32 %{{\w+}}, 4272
// not: insertvalue
// test: translate --builtins spirv
// check: define spir_kernel void @k(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %flat,
// check: target("spirv.SampledImage", void, 1, 0, 0, 0, 0, 0, 0) @_Z20__spirv_SampledImagePU3AS133__spirv_Image__void_1_0_0_0_0_0_0PU3AS215__spirv_Sampler(
// check: @_Z24__spirv_ImageRead_Ruint4PU3AS133__spirv_Image__void_1_0_0_0_0_0_0Dv2_ii(
constant sampler_t how = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;

kernel void k(read_only image2d_t flat, read_only image2d_array_depth_t depths, write_only image3d_t out, global float4 *f) {
    f[0] = read_imagef(flat, how, f[1].xy);
    f[2] = read_imagef(depths, (int4)1);
    write_imageui(out, (int4)2, read_imageui(flat, (int2)3));
    f[3] = get_image_array_size(depths);
    f[4] = get_image_channel_order(out);
}
