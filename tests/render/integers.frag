// test: render --size 2x1 -o -
// line: -1 7 0 1
// line: 0 7 0 1
// test: render --size 2x1 -o picture.png
// error: the shader's colours are integers
#version 450
layout(location = 0) out int first;
layout(location = 0, component = 1) out int second;
void main() { first = int(gl_FragCoord.x) - 1; second = 7; }
