// A product is fused with its sum in every variant or in none, whether or not its factors are known.
// (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24 if it is fused, and 0 if not.
// test: lower --cpu x86-64-v3
// check: llvm.fma
// not: contract
// test: run --groups 1 --bind 0.0=zeros:u32:2 --push f32:1.000244140625,1.00048828125 --save 0.0=- --cpu {cpus} --width {1|4}
// line: 1 1
#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer Out { uint agree[]; };
layout(push_constant) uniform Push { float known, term; };

float residue(float x) { return x * x - term; }

void main() {
  uint id = gl_GlobalInvocationID.x;
  float unknown = known + float(agree[id]);
  agree[id] = residue(known) == residue(unknown) ? 1 : 0;
}
