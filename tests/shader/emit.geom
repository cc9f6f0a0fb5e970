// Each vertex is written before it is emitted, though the next overwrites it.
// test: translate -O
// check: @gl_in = external addrspace(7) constant [3 x %gl_PerVertex
// check: store <4 x float> {{.*}} @gl_PerVertex
// next: @_Z18__spirv_EmitVertexv()
// next: store <4 x float> zeroinitializer, ptr addrspace(8) @gl_PerVertex
// next: @_Z18__spirv_EmitVertexv()
// next: @_Z20__spirv_EndPrimitivev()
// check: !{!"gl_Position", !"vec4",
// check: !{ptr @main, i32 26, i32 2}
#version 450
layout(triangles) in;
layout(line_strip, max_vertices = 2) out;
void main() {
    gl_Position = gl_in[2].gl_Position;
    EmitVertex();
    gl_Position = vec4(0.0);
    EmitVertex();
    EndPrimitive();
}
