// test: render --size 2x3 -o - --width {1|4|32}
// near: 1e-6 0.5 0.5 0.25 0.16666667
// near: 1e-6 1.5 0.5 0.75 0.16666667
// near: 1e-6 0.5 1.5 0.25 0.5
// near: 1e-6 1.5 1.5 0.75 0.5
// near: 1e-6 0.5 2.5 0.25 0.83333333
// near: 1e-6 1.5 2.5 0.75 0.83333333
// test: render --size 0x3 -o -
// usage: expected two lengths from 1 to
// test: render --size 2x3 -o picture.jpg
// error: an array is saved as .npy or .png
#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() { colour = vec4(gl_FragCoord.xy, uv); }
