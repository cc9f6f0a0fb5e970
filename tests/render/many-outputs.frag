#version 450
// build: glslang
// test: render --size 2x2 --set near=zeros:f32:1 -o -
// error: the numbers in an input or output
layout(location = 0) out vec4 colour;
layout(location = 0) in float near[1100][1000];
void main() { colour = vec4(near[0][0]); }
