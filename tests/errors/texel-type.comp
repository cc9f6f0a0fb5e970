// The bits of an integer texel are no float.
// input: ints.npy i32:2x2 1 2 3 4
// test: run --groups 1 --bind 0.0=image:ints.npy --bind 0.1=zeros:f32:1
// error: its texels are f32, and it was given an image of integers
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) buffer Result { float result; };

void main() { result = texelFetch(picture, ivec2(0), 0).x; }
