// A discard in a callee ends the invocation, even in a loop with no other way out.
// build: -O0
// build: -O
// test: render --size 3x1 -o - {--width=1|--width=16|--checked}
// line: 1 0 0 1
// line: 0 0 0 0
// line: 3 0 0 1
#version 450
layout(location = 0) out float colour;
int next(int step) {
    if (step == 5) discard;
    return step + 1;
}
void main() {
    int x = int(gl_FragCoord.x);
    colour = x + 1;
    for (int step = 0; x == 1; step = next(step)) {}
}
