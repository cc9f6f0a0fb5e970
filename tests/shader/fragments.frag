// Four fragments in a row are a quad, and a discarded one gives zeros.
// input: x.npy f32 1 2 4 8 0 -1 0 3
// test: run --global 8 --arg x.npy --arg zeros:f32:8x2 --arg zeros:u8:8 --save 1=- --save 2=-
// line: 1 3
// line: 1 6
// line: 4 3
// line: 4 6
// line: -1 0
// line: 0 0
// line: 3 0
// line: 3 4
// line: 0 0 0 0 0 1 0 0
#version 450
layout(location = 0) in float x;
layout(location = 0) out vec2 slopes;
void main() {
    slopes = vec2(dFdxFine(x), dFdyFine(x));
    if (x < 0.0) discard;
}
