// An operation with an undefined result gives some value, and has no other effect. Each result here
// picks an index and a branch, from which LLVM would conclude that the code never runs.
// build: --target-env=vulkan1.1
// build: --target-env=vulkan1.1 -O
// test: run --groups 1 --bind 0.0=zeros:u32:12 --bind 0.1=zeros:u32:4 --push i32:32,0,-1,-2147483648 --save 0.0=- --width {1|4} --cpu {cpus}
// test: run --groups 1 --bind 0.0=zeros:u32:12 --bind 0.1=zeros:u32:4 --push i32:32,0,-1,-2147483648 --save 0.0=- --checked
// line: 1 1 1 1 1 1 1 1 1 1 1 1
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Out { uint ones[]; };
layout(binding = 1) buffer In { uint zeros[]; };
layout(push_constant) uniform Push { int width, zero, minus_one, lowest; };

void use(uint place, int value) {
  uint one = zeros[value & 3] + 1;
  if (value > 7) ones[place] = one; else atomicOr(ones[place], one);
}

void main() {
  int id = int(gl_GlobalInvocationID.x);
  ivec4 four = ivec4(id, 1, 2, 3);
  use(0, (id + 1) << width);
  use(1, (id + 1) >> width);
  use(2, int(uint(id + 1) >> width));
  use(3, id / zero);
  use(4, id % zero);
  use(5, int(uint(id) / uint(zero)));
  use(6, lowest / minus_one);
  use(7, int(1.0 / float(zero)));
  use(8, int(uint(float(minus_one) * 4.0)));
  use(9, (four + 1)[width]);
  use(10, bitfieldExtract(id + 5, width, 4));
  use(11, bitfieldInsert(id, 5, 30, width + 4));
}
