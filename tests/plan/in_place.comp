// An array that is only a copy is read where it came from, so none stays in private memory.
// input: in.npy u32 0..96
// test: run --groups 1 --bind 0.0=in.npy --bind 0.1=zeros:u32:4 --save 0.1=- {--width=1|--width=4|--checked|--plan=without=read-in-place}
// line: 1033 2049 3065 4081
// test: lower --dump-after simplify
// not: alloca
#version 450
layout(local_size_x = 4) in;
struct Pair { uint key; uint values[2]; };
layout(std140, binding = 0) buffer In { uint padded[4]; Pair pairs[4]; };
layout(binding = 1) buffer Out { uint results[]; };

const uint table[4] = uint[](1001u, 2001u, 3001u, 4001u);

uint pick(Pair all[4], uint i) { return all[i].values[1] + 8u; }

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint copy[4] = padded;
    results[i] = table[i] + copy[i] + pick(pairs, i);
}
