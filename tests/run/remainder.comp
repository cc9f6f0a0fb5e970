// A shader's `mod` rounds with an instruction that baseline x86-64 lacks.
// input: v.npy f32 7 -7 2.5 9
// test: run --groups 1 --bind 0.0=v.npy --save 0.0=- --cpu {cpus}
// line: 1 2 2.5 0
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Values { float values[]; };

void main() {
    uint at = gl_GlobalInvocationID.x;
    values[at] = at < 2 ? mod(values[at], 3.0) : float(mod(double(values[at]), 3.0lf));
}
