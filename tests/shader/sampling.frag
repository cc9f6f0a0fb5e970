// An image call carries every operand: the mask, and then its values.
// test: translate -O
// check: @_Z41__spirv_ImageSampleDrefExplicitLod_Rfloat{{.*}}, float 2.500000e-01, i32 10, float 2.000000e+00, <2 x i32> <i32 1, i32 -1>)
// check: @_Z38__spirv_ImageSampleImplicitLod_Rfloat4{{.*}}, i32 1, float 5.000000e-01)
// check: @_Z27__spirv_ImageGather_Rfloat4{{.*}}, i32 2)
#version 450
layout(binding = 0) uniform sampler2DShadow depth;
layout(binding = 1) uniform sampler2D albedo;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() {
    colour = textureLodOffset(depth, vec3(uv, 0.25), 2.0, ivec2(1, -1)) * texture(albedo, uv, 0.5);
    colour += textureGather(albedo, uv, 2);
}
