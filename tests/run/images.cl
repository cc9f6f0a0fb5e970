// An array becomes an image, whose format follows its type and channels unless one is named.
// input: rgb.npy u8:1x2x3 255 0 51 0 255 0
// input: grey.npy f32:1x2 2 4
// test: run --global 2,1 --arg image:rgb.npy --arg sampler:nearest,clamp --arg image:zeros:f32:1x2x4 --save 2=-
// near: 1e-6 0 1 0 1
// near: 0 0 0 0 0
// test: run --global 2,1 --arg image:bgra8:rgb.npy --arg sampler:nearest,clamp-to-edge --arg image:zeros:u8:1x2x3 --save 2=- --save 0=-
// line: 0 255 0
// line: 0 255 0
// line: 255 0 51
// test: run --global 2,1 --arg image:luminance32f:grey.npy --arg sampler:linear,clamp-to-edge --arg zeros:f32:1x2x2 --save 2=-
// line: 3.5 3.5
// line: 4 4
// test: run --global 1,1 --arg image:rgba8:zeros:u8:2x2 --arg sampler:nearest --arg grey.npy
// error: a texel of that format has 4 bytes, and one of the array 1
// test: run --global 1,1 --arg image:zeros:f32:4 --arg sampler:nearest --arg grey.npy
// error: a 2D image needs 2 dimensions
// test: run --global 1,1 --arg image:zeros:f64:2x2 --arg sampler:nearest --arg grey.npy
// error: no image format holds f64
// test: run --global 1,1 --arg image:rgb8:grey.npy
// usage: no image format is called
kernel void shift(read_only image2d_t source, sampler_t sampler, write_only image2d_t target) {
    int x = get_global_id(0);
    write_imagef(target, (int2)(x, 0), read_imagef(source, sampler, (float2)(x + 1.25f, 0.5f)));
}
