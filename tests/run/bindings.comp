#version 450
// A shader takes the resources that it uses, by set and binding.
// input: in.npy f32 1 2 3 4
// test: run --groups 2 --bind 1.0=in.npy --bind 0.3=zeros:f32:6 --push f32:10 --save 0.3=-
// test: run --global 4 --bind 0.3=zeros:f32:6 --bind 1.0=in.npy --bind 0.9=in.npy --push f32:10,0 --save 0.3=-
// line: 0 0 10 20 30 40
// test: run --groups 2 --bind 0.3=zeros:f32:6 --push f32:10
// error: binding 1.0, source (buffer): it was not given
// next: main takes:
// next: 0.3: Target (buffer)
// next: 1.0: source (buffer)
// next: push constants: Push (struct of 4 bytes)
// test: run --groups 2 --bind 1.0=zeros:f32:3 --bind 0.3=zeros:f32:6 --push f32:10
// error: source (buffer): it needs at least 16 bytes, and was given 12
// test: run --groups 2 --bind 1.0=in.npy --bind 0.3=zeros:f64:6 --push f32:10
// error: was given f64
// test: run --groups 2 --bind 1.0=in.npy --bind 0.3=zeros:f32:6
// error: --push, Push
// test: run --groups 2 --bind 1.0=in.npy --bind 1.0=in.npy
// error: binding 1.0 is given twice
// test: run --global 3 --bind 1.0=in.npy --bind 0.3=zeros:f32:6 --push f32:10
// error: whole groups
layout(local_size_x = 2) in;

layout(set = 1, binding = 0) uniform Source { vec4 values; } source;
layout(set = 0, binding = 3) buffer Target { vec2 header; float results[]; };
layout(set = 0, binding = 9) buffer Unused { float unused; };
layout(push_constant) uniform Push { float scale; };

void main() {
    results[gl_GlobalInvocationID.x] = scale * source.values[gl_GlobalInvocationID.x];
}
