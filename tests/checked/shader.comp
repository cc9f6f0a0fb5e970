#version 450
// A shader's fault names the binding or the variable, and the line.
// build: -g
// test: run --checked --groups 1 --bind 0.2=zeros:i32:7 --push i32:0,0,0
// error: work-item (7) writes 4 bytes at offset 28 of binding 0.2
// check: shader.comp:14
// test: run --checked --groups 1 --bind 0.2=zeros:i32:8 --push i32:2,0,0
// error: reads 4 bytes at offset 12 of the push constants, which has 12 bytes
layout(local_size_x = 8) in;
layout(binding = 2) buffer Out { int values[]; };
layout(push_constant) uniform Push { int index; int table[2]; };

void main() {
  values[gl_GlobalInvocationID.x] = table[index];
}
