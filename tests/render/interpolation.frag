// A pixel of 2×2 is half of the picture, so a quarter of one is an eighth.
// test: render --size 2x2 -o -
// line: 0.375 0.125 0.25 0.25
#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() { colour = vec4(interpolateAtOffset(uv, vec2(0.25, -0.25)), interpolateAtCentroid(uv)); }
