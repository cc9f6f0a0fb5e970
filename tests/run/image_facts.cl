// An image's format is a fact of the launch, so its texels are accessed as a buffer's elements are.
// input: bytes.npy u8:1x32x4 0..128
// test: run --global 32,1 --arg image:bytes.npy --arg image:zeros:f32:1x32 --explain
// check: contiguous load from argument 0
// check: contiguous store to argument 1
// not: gather
// test: run --global 3,1 --arg image:bytes.npy --arg image:zeros:f32:1x4 --save 1=- --width {1|4|16}
// near: 1e-6 1 5 9 0
kernel void green(read_only image2d_t source, write_only image2d_t target) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(target, at, read_imagef(source, at).y * 255);
}
