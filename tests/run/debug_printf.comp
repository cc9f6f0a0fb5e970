// test: run --groups 1 {--width=1|--checked}
// line: 0: 0.50, 1.50 is 100%
// line: ff
// test: translate
// check: %u: %.2v2f is 100%%
// check: call {{.*}}__spirv_DebugPrintf
// Code that has nowhere to print to leaves it out.
// test: lower
// not: is 100
#version 450
#extension GL_EXT_debug_printf : require
layout(local_size_x = 1) in;
void main() {
    debugPrintfEXT("%u: %.2v2f is 100%%\n", gl_GlobalInvocationID.x, vec2(0.5, 1.5));
    debugPrintfEXT("%x", 255);
}
