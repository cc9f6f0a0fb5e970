// Push constants hold the address of a buffer, and a bound buffer that of another.
// test: run --groups 1 --bind 1.0=i32:40 --bind 1.1=zeros:i32:1 --set from=@1.0 --set to=@1.1 --save 1.1=- {--threads=1|--checked}
// line: 42
// test: run --groups 1 --set from=@1.0 --set to=0
// error: binding 1.0, which has not been given a buffer
#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 1) in;
layout(buffer_reference) buffer Cell { int n; };
layout(push_constant) uniform Push { Cell from; };
layout(binding = 0) buffer Table { Cell to; };
void main() { to.n = from.n + 2; }
