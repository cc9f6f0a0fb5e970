// What LLVM has is LLVM, and the rest is a call that is named for the instruction.
// test: translate
// check: @llvm.maxnum.v3f32(
// next: @llvm.minnum.v3f32(
// check: @_Z22__spirv_glsl_NormalizeDv3_f(
// check: call { float, float } @_Z23__spirv_glsl_ModfStructf(
// check: @_Z16__spirv_FMid3AMDfff(
// not: __spirv_Dot
#version 450
#extension GL_AMD_shader_trinary_minmax : require
layout(location = 0) in vec3 v;
layout(location = 0) out float result;
void main() {
    float whole, part = modf(dot(normalize(clamp(v, 0.0, 1.0)), v), whole);
    result = mid3(part, whole, v.x);
}
