#version 450
// Each array is below the limit, which holds for them together.
// build: glslang
// test: render --size 2x2 -o -
// error: the number of parts in the inputs and outputs
layout(location = 0) out vec4 colour;
layout(location = 0) in float near[2500];
layout(location = 2500) in float far[1594];
void main() { colour = vec4(near[0] + far[0]); }
