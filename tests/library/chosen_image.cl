// Work-items that choose between images of two formats each read their own.
// input: bytes.npy u8:1x4 0 51 102 255
// input: floats.npy f32:1x4 5 6 7 8
// test: run --global 4 --arg image:bytes.npy --arg image:floats.npy --arg sampler:nearest,clamp --arg zeros:f32:4 --save 3=- --width {1|4} --cpu {cpus}
// near: 1e-6 0.2 7 1 0
float next(read_only image2d_t image, sampler_t sampler, int x) {
    return read_imagef(image, sampler, (int2)(x + 1, 0)).x;
}

kernel void alternate(read_only image2d_t even, read_only image2d_t odd, sampler_t sampler, global float *out) {
    int x = get_global_id(0);
    out[x] = x & 1 ? next(odd, sampler, x) : next(even, sampler, x);
}
