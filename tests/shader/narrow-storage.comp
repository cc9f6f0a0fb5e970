// input: in.npy u8 1 2 3 0 255 255 7 0 8 0 9 0 10 0
// test: run --groups 1 --bind 0.0=in.npy --bind 0.1=zeros:i32:4 --save 0.1=-
// line: 321 -1 9 4
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) readonly buffer In { u8vec3 bytes; int16_t word; uint16_t rest[]; };
layout(binding = 1) buffer Out { ivec4 result; };
void main() {
    ivec3 all = ivec3(bytes);
    result = ivec4(all.x + 10 * all.y + 100 * all.z, word, rest[2], rest.length());
}
