// Code comes as IR or assembly, for any CPU.
// test: lower
// test: run --global 64 --arg zeros:f32:64 --emit -
// check: define {{.*}}@spirl_run(
// test: lower --cpu aarch64
// check: target triple = "aarch64
// test: lower -o out.txt
// usage: does not end in .ll, .s or .o
kernel void twice(global float *data) {
    data[get_global_id(0)] *= 2.0f;
}
