// Signs come from the instruction. The OpenCL symbols are those that clang gives these calls.
// build: -O0 -cl-std=CL1.2
// test: translate
// check: @_Z3maxjj(
// check: @_Z3maxii(
// check: @_Z5fractDv4_fPU3AS1S_(
// check: @_Z6vload4mPU3AS2Kf(
// check: @_Z16vstore_half4_rtzDv4_fmPU3AS1Dh(
// check: @_Z22convert_uchar4_sat_rteDv4_f(
// check: @_Z14convert_float4Dv4_h(
// check: @_Z17convert_uchar_sati(
// check: <4 x i32> @_Z5isnanDv4_f(
// check: i32 (ptr addrspace(2), ...) @printf(
// test: translate --builtins spirv
// check: @_Z17__spirv_ocl_u_maxjj(
// check: @_Z26__spirv_ocl_vloadn_Rfloat4lPU3AS2fi(
// check: @_Z35__spirv_ConvertFToU_Ruchar4_sat_rteDv4_f(
// check: uitofp <4 x i8>
// check: <4 x i8> @_Z13__spirv_IsNanDv4_f(
kernel void k(global uint *u, global int *i, global char *c, global float4 *f, constant float *table, global half *h) {
    u[0] = max(u[1], u[2]);
    i[0] = max(i[1], i[2]);
    f[0] = fract(f[1], f + 2);
    vstore_half4_rtz(vload4(1, table), 2, h);
    f[3] = convert_float4(convert_uchar4_sat_rte(f[4]));
    c[2] = convert_uchar_sat(i[4]);
    i[5] = isnan(f[5]).x;
    printf("%d\n", i[6]);
}
