#version 450
// A large array whose layout in a buffer differs from that of its value is converted by a loop.
// build: --target-env=vulkan1.2
// input: in.npy i32 0..8000
// test: run --groups 1 --bind 0.0=in.npy --bind 0.1=zeros:i32:8000 --bind 0.2=zeros:i32:8 --width {1|4} --save 0.2=-
// test: run --groups 1 --bind 0.0=in.npy --bind 0.1=zeros:i32:8000 --bind 0.2=zeros:i32:8 --checked --save 0.2=-
// line: 4002 5202 6402 7602 0 1200 2400 3600
// test: run --groups 1 --bind 0.0=in.npy --bind 0.1=zeros:i32:8000 --bind 0.2=zeros:i32:8 --save 0.1=-
// check: 0 1 2 0 4 5 6 0 8 9 10 0
// check: 7992 7993 7994 0 7996 7997 7998 0
layout(local_size_x = 4) in;
struct Grid { ivec3 cells[2][1000]; };
layout(binding = 0) buffer In { Grid given; };
layout(binding = 1) buffer Out { Grid copied; };
layout(binding = 2) buffer Seen { int seen[2][4]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    Grid own = given;
    seen[0][i] = own.cells[1][300 * i].z;
    seen[1][i] = own.cells[0][300 * i].x;
    if (i == 3) {
        copied = own;
    }
}
