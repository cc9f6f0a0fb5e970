// Each invocation takes another element. One that is not bound by itself has what the whole array was given.
// input: one.npy f32:1x1 1
// input: two.npy f32:1x1 2
// test: run --groups 1 --bind 0.0=one.npy --bind 0.0[2]=two.npy --bind 0.1[0]=f32:10 --bind 0.1[1]=f32:20 --set tables[2].value=30 --bind 0.1[3]=f32:40 --bind 0.2=zeros:f32:4 --save 0.2=- {--width=1|--width=4|--checked}
// line: 11 21 32 41
// test: run --groups 1 --bind 0.0=one.npy --bind 0.2=zeros:f32:4
// error: the array of descriptors at 0.1 has not been given a length
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 4) in;
layout(binding = 0) uniform sampler2D pictures[4];
layout(binding = 1) buffer Table { float value; } tables[];
layout(binding = 2) buffer Out { float result[]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    result[i] = textureLod(pictures[nonuniformEXT(i)], vec2(0.5), 0).r + tables[nonuniformEXT(i)].value;
}
