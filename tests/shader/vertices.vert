// Each input and output is a buffer: built-ins first, then by location.
// build: -O0
// build: -O -g
// input: index.npy i32 0 1 2
// input: turn.npy f32:3x4 0..12
// test: run --global 3 --arg index.npy --arg turn.npy --arg zeros:f32:3x4 --arg zeros:f32:3x2 --save 2=- --save 3=- --width {1|8}
// line: 20 31 0 1
// line: 64 75 1 1
// line: 108 119 2 1
// line: 0 0
// line: 0 5
// line: 0 9
// test: run --global 4 --arg index.npy --arg turn.npy --arg zeros:f32:4x4 --arg zeros:f32:4x2
// error: 4 records need 16 bytes, and it was given 12
// test: run --global 3 --arg turn.npy --arg turn.npy --arg zeros:f32:3x4 --arg zeros:f32:3x2
// error: it takes i32 (int32), and was given f32 (float32)
#version 450
layout(location = 0) in mat2 turn;
layout(location = 0) out float pair[2];
void main() {
    gl_Position = vec4(turn * vec2(1, 10), gl_VertexIndex, 1);
    if (gl_VertexIndex > 0) pair[1] = turn[0].y;
}
