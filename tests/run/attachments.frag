// An input attachment is read at the fragment's own pixel. The other image has two samples of one texel.
// input: earlier.npy f32:2x3 1 2 3 4 5 6
// input: samples.npy f32:2x1x1 10 20
// test: render --size 3x2 --bind 0.0=earlier.npy --bind 0.1=samples.npy -o -
// line: 1 10 20 2
// line: 2 10 20 2
// line: 3 10 20 2
// line: 4 10 20 2
#version 450
layout(input_attachment_index = 0, binding = 0) uniform subpassInput earlier;
layout(binding = 1) uniform sampler2DMS texels;
layout(location = 0) out vec4 colour;
float at(int index) { return texelFetch(texels, ivec2(0), index).r; }
void main() { colour = vec4(subpassLoad(earlier).r, at(0), at(1), textureSamples(texels)); }
