// Scales an image to the size of another. The sampler's coordinates are normalised.
kernel void resize(read_only image2d_t source, sampler_t sampler, write_only image2d_t target) {
    int2 texel = (int2)(get_global_id(0), get_global_id(1));
    float2 centre = (convert_float2(texel) + 0.5f) / convert_float2(get_image_dim(target));
    write_imagef(target, texel, read_imagef(source, sampler, centre));
}
