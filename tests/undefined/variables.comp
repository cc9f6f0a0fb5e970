// An unset variable holds some value, the same at each read, wherever it lives.
// test: run --groups 1 --bind 0.0=zeros:u32:6 --push i32:9 --save 0.0=- --width {1|4} --cpu {cpus}
// line: 4 4 4 4 4 4

// LLVM cannot tell what the variables hold either, so no atomic goes.
// test: translate -O
// count: 6 call i32 @_Z18__spirv_AtomicIAdd
// not: unreachable
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Out { uint counts[]; };
layout(push_constant) uniform Push { int nine; };

int outside;
shared bool everyones;

void use(uint place, bool condition) {
  uint one = 1;
  while (condition) {
    one = counts[place] < 100 ? 1 : 0;
    condition = false;
  }
  atomicAdd(counts[place], one);
}

void main() {
  int scalar, table[40];
  vec4 vector = vec4(1);
  bool truths[40];
  table[nine + gl_LocalInvocationID.x] = 1;
  truths[nine + gl_LocalInvocationID.x] = true;
  use(0, scalar > 3);
  use(1, outside > 3);
  use(2, everyones);
  use(3, table[gl_LocalInvocationID.x] != table[gl_LocalInvocationID.x + nine - 9]);
  use(4, vector[nine] > 3);
  use(5, truths[gl_LocalInvocationID.x]);
}
