// An inlined call keeps its call site, and a variable in a register is followed by its value.
// build: -g --spirv-debug-info-version=ocl-100
// test: translate
// check: #dbg_value(ptr addrspace(1) %out,
// check: !DILocation(line: 7, column: 37, scope: !{{\d+}}, inlinedAt: !
// count: 1 distinct !DILocation(line: 10,
static int square(int x) { return x * x; }

kernel void squares(global int *out, int n) {
    for (int i = 0; i < n; i++) out[i] = square(out[i]);
}
