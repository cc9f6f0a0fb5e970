// Only invocations 0 and 1 read inside, and only the first four write inside.
// input: in.npy i32 5 6 7 8
// test: run --groups 1 --bind 0.0=in.npy --bind 0.1=zeros:i32:4 --robust --save 0.1=- --save 0.0=- {--width=1|--width=8}
// line: 6 9 1 1
// line: 5 6 7 8
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer In { int value[]; };
layout(binding = 1) buffer Out { int result[]; };
void main() {
    int i = int(gl_LocalInvocationIndex);
    result[i] = value[3 * i] + value[-1 - i] + atomicAdd(value[1000000 * (i + 1)], 1) + 1;
}
