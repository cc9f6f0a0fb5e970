// A derivative and an implicit level of detail stay ahead of the branch that uses them.
// test: translate -O
// check: @_Z12__spirv_DPdxf(
// check: __spirv_ImageSampleImplicitLod
// check: br i1
// check: @_Z12__spirv_Killv()
// next: unreachable
#version 450
layout(binding = 0) uniform sampler2D albedo;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() {
    float slope = dFdx(uv.x);
    vec4 texel = texture(albedo, uv);
    if (uv.y < 0.5) discard;
    colour = slope * texel;
}
