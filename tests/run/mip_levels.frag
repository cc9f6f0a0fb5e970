// One pixel steps over `step` texels of the first level, so its level of detail is the logarithm of that.
// input: 0.npy f32 0 0 0 0 0 0 0 0
// input: 1.npy f32 1 1 1 1
// input: 2.npy f32 2 2
// input: ramp.npy f32 0 1 2 3 4 5 6 7
// test: render --size 1x1 --bind 0.0=mips:0.npy+1.npy+2.npy --set step=2 -o -
// near: 1e-6 1 1.5 1 3
// test: render --size 1x1 --bind 0.0=mips:0.npy+1.npy+2.npy --set step=3 -o -
// near: 1e-6 1.5849625 2 1.5849625 3
// test: render --size 1x1 --bind 0.0=mips:0.npy+1.npy+2.npy --set step=3 --bind 0.0=sampler:linear,mip=nearest,bias=-1 -o -
// near: 1e-6 1 1 0.5849625 3
// test: render --size 1x1 --bind 0.0=mips:0.npy+1.npy+2.npy --set step=64 --bind 0.0=sampler:linear,max-lod=1.25 -o -
// near: 1e-6 1.25 1.25 6 3
// The last level of a chain that is made is the mean.
// test: render --size 1x1 --bind 0.0=mips:ramp.npy --set step=64 -o -
// near: 1e-6 3.5 3.5 6 4
// test: render --size 1x1 --bind 0.0=mips:0.npy+2.npy --set step=1 -o -
// error: level 1 is [2, 1, 1], and must be [4, 1, 1]
#version 450
layout(binding = 0) uniform sampler1D line;
layout(push_constant) uniform Push { float step; };
layout(location = 0) out vec4 colour;
void main() {
    float at = gl_FragCoord.x * step / 8;
    colour = vec4(texture(line, at).r, texture(line, at, 0.5).r, textureQueryLod(line, at).y, textureQueryLevels(line));
}
