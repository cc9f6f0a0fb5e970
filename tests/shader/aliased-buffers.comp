// Two blocks at one binding are one buffer, so the optimiser must read it again.
// test: translate -O
// check: @Floats = external {{.*}}constant ptr addrspace(11)
// check: store float 1.000000e+00
// check: store i32 7
// check: load float
#version 450
layout(binding = 0) buffer Floats { float x; float y; };
layout(binding = 0) buffer Words { int n; };
void main() { x = 1.0; n = 7; y = x; }
