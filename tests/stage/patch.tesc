// build: --target-env=vulkan1.2
// A record is one patch, whose invocations share their outputs. Its input has room for 32 vertices.
// input: given.npy f32:2x32 1 2 3 0*29 10 20 30 0*29
// test: run --groups 2 --arg given.npy --arg zeros:f32:2x2 --arg zeros:f32:2x3 --arg zeros:f32:2 --save 1=- --save 2=- --save 3=- {--width=1|--width=8|--checked}
// line: 2 0
// line: 20 0
// line: 6 4 2
// line: 60 40 20
// line: 12 120
#version 450
layout(vertices = 3) out;
layout(location = 0) in float given[];
layout(location = 0) out float doubled[];
layout(location = 1) patch out float total;

void main() {
    doubled[gl_InvocationID] = 2 * given[2 - gl_InvocationID];
    barrier();
    if (gl_InvocationID == 0) {
        total = doubled[0] + doubled[1] + doubled[2];
        gl_TessLevelInner[0] = doubled[2];
    }
}
