// test: render --size 2x2 -o -
// error: rendering with the input "normal" is not supported
#version 450
layout(location = 1) in vec3 normal;
layout(location = 0) out vec3 colour;
void main() { colour = normal; }
