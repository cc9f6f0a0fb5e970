// Each pixel lies a quarter of a texel from a centre. The default sampler is linear, and repeats.
// input: row.npy f32:1x2 0 8
// test: render --size 4x1 -o - --bind 0.0=row.npy --push f32:10
// line: 20 0 0 1
// line: 20 0 0 1
// line: 60 0 0 1
// line: 60 0 0 1
// test: render --size 4x1 -o - --bind 0.0=row.npy --bind 0.0=sampler:linear,clamp-to-edge --push f32:1
// line: 0 0 0 1
// line: 2 0 0 1
// line: 6 0 0 1
// line: 8 0 0 1
// test: render --size 4x1 -o - --push f32:1
// error: binding 0.0, picture (sampled 2D image): it was not given
#version 450
layout(binding = 0) uniform sampler2D picture;
layout(push_constant) uniform Push { float gain; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec3 colour;
void main() { colour = gain * texture(picture, uv).rgb; }
