// Reading the neighbours of a texel, clamped to the edge, needs no gather away from the edges.
// input: row.npy f32:1x40 0..40
// test: run --global 40,1 --arg image:row.npy --arg zeros:f32:40 --explain
// not: gather
// test: run --global 40,1 --arg image:row.npy --arg zeros:f32:40 --save 1=-
// check: 1 2 2 2
// check: 2 2 2 1
constant sampler_t EDGE = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void slope(read_only image2d_t image, global float *out) {
    int x = get_global_id(0);
    out[x] = read_imagef(image, EDGE, (int2)(x + 1, 0)).x - read_imagef(image, EDGE, (int2)(x - 1, 0)).x;
}
