// Halves convert on CPUs that have no instruction for it, and a double is rounded only once.
// input: in.npy f64 1.0004882812501 65520 -6e-8 0.1
// test: run --global 4 --arg in.npy --arg zeros:f16:4 --arg zeros:f32:4 --save 2=- --width {1|4} --cpu {cpus}
// line: 1025 inf -1 1638
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void through_half(global const double *in, global volatile half *halves, global float *out) {
    const float STEPS_PER_UNIT[] = {0x1p10f, 1, 0x1p24f, 0x1p14f};
    int i = get_global_id(0);
    halves[i] = in[i];
    out[i] = halves[i] * STEPS_PER_UNIT[i];
}
