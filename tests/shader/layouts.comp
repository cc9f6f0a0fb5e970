// A whole struct is copied from std140 to std430, and its matrix from rows to columns.
// Each float of the source is its own index, so a result names the place that it was read from.
// build: -O0
// build: -O
// build: --target-env=vulkan1.3
// input: from.npy f32 0..28
// test: run --groups 1 --bind 0.0=from.npy --bind 0.1=zeros:f32:20 --save 0.1=-
// line: 0 1 2 3 4 8 12 16 20 0 0 0 13 17 21 0 17 24 0 0
#version 450
#extension GL_EXT_scalar_block_layout : require
struct Item { vec3 position; float mass; float history[2]; };
layout(binding = 0, std140) uniform From { Item item; layout(row_major) mat2x3 turn; float last; } from;
layout(binding = 1, scalar) buffer To {
    Item item;
    vec3 first;
    layout(offset = 48) vec3 second;
    layout(offset = 64) float one;
    float last;
} to;
void main() {
    to.item = from.item;
    mat2x3 turn = from.turn;
    to.first = turn[0];
    to.second = from.turn[gl_NumWorkGroups.x];
    to.one = from.turn[1][gl_NumWorkGroups.x];
    to.last = from.last;
}
