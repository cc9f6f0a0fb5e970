// A store of a matrix leaves the padding between its rows or columns as it was.
// input: both.npy f32 -1*20
// test: run --groups 1 --bind 0.0=both.npy --save 0.0=-
// line: 1 3 5 -1 2 4 6 -1 1 2 -1 -1 3 4 -1 -1 5 6 -1 -1
#version 450
layout(binding = 0, std140) buffer Both { layout(row_major) mat3x2 rows; mat3x2 columns; };
void main() {
    rows = mat3x2(1, 2, 3, 4, 5, 6);
    columns = rows;
}
