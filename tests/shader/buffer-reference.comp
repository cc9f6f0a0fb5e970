// test: translate -O
// check: %Push = type <{ ptr addrspace(1) }>
// check: load ptr addrspace(1), ptr addrspace(13) @Push
// check: load ptr addrspace(1), ptr addrspace(1) {{%[0-9]+}}, align 16
// next: getelementptr {{.*}}i8, ptr addrspace(1) {{%[0-9]+}}, i64 8
// next: store i32 5, ptr addrspace(1) {{%[0-9]+}}, align 8
#version 450
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; int value; };
layout(push_constant) uniform Push { Node head; };
void main() { head.next.value = 5; }
