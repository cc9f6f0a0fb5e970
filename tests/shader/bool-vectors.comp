// A component of a vector of bool has an address of its own.
// build: -O0
// test: run --groups 1 --bind 0.0=zeros:u32:4 --save 0.0=-
// line: 9 10 12 8
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Bits { uint bits[]; };
struct Holder { int pad; bvec4 flags; };
Holder holder = Holder(0, bvec4(false, false, false, true));
void main() {
    holder.flags[gl_LocalInvocationIndex] = true;
    uvec4 ones = uvec4(holder.flags);
    bits[gl_LocalInvocationIndex] = ones.x + 2 * ones.y + 4 * ones.z + 8 * ones.w;
}
