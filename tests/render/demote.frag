// A demoted invocation still gives its neighbours derivatives, and writes nothing. Nor does one past
// the edge. The first pixel shows, through a derivative, what the second computed as a helper.
// build: --target-env=vulkan1.3
// test: render --size 3x1 -o - --bind 0.0=zeros:i32:1
// line: 101 0 0 1
// line: 0 0 0 0
// line: 101 1 0 1
#version 450
#extension GL_EXT_demote_to_helper_invocation : require
layout(binding = 0) buffer Count { int count; };
layout(location = 0) out vec2 colour;
void main() {
    int x = int(gl_FragCoord.x);
    if (x == 1) demote;
    int before = atomicAdd(count, 1);
    colour = vec2(dFdx(x + (helperInvocationEXT() ? 100.0 : 0.0)), before);
}
