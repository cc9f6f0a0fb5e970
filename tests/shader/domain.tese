// test: translate -O
// check: load float, ptr addrspace(7) getelementptr {{.*}}@heights, i64 8)
// check: load float, ptr addrspace(7) getelementptr {{.*}}@gl_TessCoord, i64 4)
// next: fmul contract float
// next: store float {{.*}} @height,
// check: !{ptr @main, i32 22}
#version 450
layout(triangles) in;
layout(location = 0) in float heights[];
layout(location = 0) out float height;
void main() { height = heights[2] * gl_TessCoord.y; }
