// After a barrier, an output may hold what another invocation wrote.
// test: translate -O
// check: store float 2.000000e+00, ptr addrspace(8) @level
// check: @_Z22__spirv_ControlBarrieriii(i32 2, i32 4, i32 0)
// next: load float, ptr addrspace(8) @level
// next: store float {{.*}} @gl_TessLevelInner
#version 450
layout(vertices = 3) out;
layout(location = 0) patch out float level;
void main() {
    level = 2.0;
    barrier();
    gl_TessLevelInner[0] = level;
}
