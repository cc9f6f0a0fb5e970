// Each invocation asks another buffer for its length.
// test: run --groups 1 --bind 0.0[0]=zeros:f32:3 --bind 0.0[1]=zeros:f32:5 --bind 0.1=zeros:i32:2 --save 0.1=- {--width=1|--width=4|--checked}
// line: 5 3
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 2) in;
layout(binding = 0) buffer Row { float values[]; } rows[2];
layout(binding = 1) buffer Out { int lengths[]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    lengths[i] = rows[nonuniformEXT(1 - i)].values.length();
}
