// test: render --size 2x2 -o -
// error: the input "normal" has not been given a value
#version 450
layout(location = 1) in vec3 normal;
layout(location = 0) out vec3 colour;
void main() { colour = normal; }
