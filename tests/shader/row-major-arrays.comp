// Square row-major matrices are transposed in an array that is loaded or stored whole, too.
// build: --target-env=vulkan1.0
// build: --target-env=vulkan1.2
// input: all.npy f32 0..8 0*16
// test: run --groups 1 --bind 0.0=all.npy --save 0.0=-
// line: 0 1 2 3 4 5 6 7 0 2 1 3 4 6 5 7 10 30 20 40 50 70 60 80
#version 450
layout(binding = 0, std430) buffer All {
    layout(row_major) mat2 given[2];
    mat2 columns[2];
    layout(row_major) mat2 rows[2];
};
void main() {
    columns = given;
    rows = mat2[](mat2(10, 20, 30, 40), mat2(50, 60, 70, 80));
}
