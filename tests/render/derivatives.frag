// f = x²y at whole x and y. The last column and row get their differences from helpers.
// build: -O0 -g
// build: -O
// test: render --size 3x3 -o - --cpu {cpus}
// test: render --size 3x3 -o - --checked
// line: 0 0 0 0
// line: 0 1 0 1
// line: 0 4 0 4
// line: 1 0 0 1
// line: 1 1 0 2
// line: 5 4 0 9
// line: 2 0 2 2
// line: 2 1 2 3
// line: 10 4 10 14
#version 450
layout(location = 0) out vec4 colour;
void main() {
    vec2 at = floor(gl_FragCoord.xy);
    float f = at.x * at.x * at.y;
    colour = vec4(dFdxFine(f), dFdyFine(f), dFdxCoarse(f), fwidthFine(f));
}
