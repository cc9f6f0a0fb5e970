// OpenCL scales and then saturates, so a kernel can write the lowest integer.
// test: run --global 1 --arg image:rgba16_snorm:zeros:i16:1x1x4 --save 0=-
// line: -32768 -32767 32767 0
kernel void k(write_only image2d_t image) { write_imagef(image, (int2)0, (float4)(-1.5f, -1, 9, NAN)); }
