// A shader's used buffers, each with its size, and then its push constants are the parameters.
// test: inspect
// line: parameters on a GPU: 0.2, 0.2.bytes, 1.0, 1.0.bytes, push
// test: translate --target {nvptx64|amdgcn}
// check: _kernel void @main(ptr addrspace(1) %In, i64 %In.bytes, ptr addrspace(1) %Out, i64 %Out.bytes, ptr {{.*}}([8 x i8]) align 32 %Push)
// check: @llvm.usub.sat.i64(i64 %In.bytes, i64 4)
// check: store volatile
// not: Unused
#version 450
layout(set = 1, binding = 0) coherent buffer Out { uint result; };
layout(set = 0, binding = 2) buffer In { uint head, values[]; };
layout(set = 0, binding = 1) buffer Unused { uint nothing; };
layout(push_constant) uniform Push { uint first, second; };
uint total = 0;
void add(uint value) { total += value; }
void main() {
    add(values.length());
    add(second);
    result = total;
}
