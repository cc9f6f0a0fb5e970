#version 450
// Large arrays are copied whole between buffers, variables with initial values, and functions.
// build: -O0
// build: -O
// input: in.npy i32 0..600
// test: run --groups 1 --bind 0.0=in.npy --bind 0.1=zeros:i32:4 --width {1|4} --save 0.1=-
// line: 1300 2401 3502 4603
layout(local_size_x = 4) in;
layout(binding = 0) buffer In { int rows[2][300]; };
layout(binding = 1) buffer Out { int sums[]; };
#define TEN(n) n, n, n, n, n, n, n, n, n, n
#define HUNDRED(n) TEN(n), TEN(n), TEN(n), TEN(n), TEN(n), TEN(n), TEN(n), TEN(n), TEN(n), TEN(n)
int table[400] = int[](HUNDRED(1000), HUNDRED(2000), HUNDRED(3000), HUNDRED(4000));
int[300] raised(int row[300], uint at) {
    row[at] += 100 * int(at);
    return row;
}
void main() {
    uint i = gl_LocalInvocationIndex;
    table[100 * i] += raised(rows[1], i)[i];
    sums[i] = table[100 * i];
}
