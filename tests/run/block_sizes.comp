#version 450
// A block ends with its last byte, whatever padding its strides imply.
// test: run --groups 1 --bind 0.0=zeros:u8:1 --bind 0.1=zeros:u8:999 --bind 0.2=zeros:u8:999
// error: at least 52 bytes
// test: run --groups 1 --bind 0.0=zeros:u8:999 --bind 0.1=zeros:u8:1 --bind 0.2=zeros:u8:999
// error: at least 40 bytes
// test: run --groups 1 --bind 0.0=zeros:u8:999 --bind 0.1=zeros:u8:999 --bind 0.2=zeros:u8:1
// error: at least 44 bytes
struct Inner { vec3 v; };

layout(binding = 0, std140) uniform Padded { float first; float spread[3]; };
layout(binding = 1, std140) uniform Rows { layout(row_major) mat2x3 matrix; };
layout(binding = 2, std430) buffer Nested { float result; Inner inner[2]; };

void main() {
    result = spread[2] + matrix[1][2] + inner[1].v.z;
}
