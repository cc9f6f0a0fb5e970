// A launch that does not fit the kernel is refused, with the signature.
// test: run --global 1 --arg zeros:f32:1
// error: wrong number of arguments: 1 for 3
// next: scale takes:
// next: 0: data (buffer of f32)
// next: 1: by (i32)
// next: 2: room (local memory)
// test: run --global 1 --arg zeros:f64:1 --arg i32:1 --arg local:4
// error: takes f32 (float32), and was given f64 (float64)
// test: run --global 1 --arg zeros:f32:1 --arg f32:1 --arg local:4
// error: takes i32 (int32), and was given f32 (float32)
// test: run --global 1 --arg zeros:f32:1 --arg i32:1,2 --arg local:4
// error: takes 4 bytes, and was given 8
// test: run --global 1 --arg zeros:f32:1 --arg i32:1 --arg i32:4
// error: room (local memory): it was given a value
// test: run --global 1 --arg zeros:f32:1 --arg i32:1 --arg local:0xffffffffffffffff
// error: past the limit
// test: run --global 1 --arg zeros:f32:1 --arg i32:1 --arg local:4 --save {1|9}=-
// error: no buffer or image
// test: run --global 1 --arg zeros:f32:1x1 --arg i32:1 --arg local:4 --save 0=out.png
// error: a PNG holds u8 or u16
// test: run --global 1 --bind 0.0=zeros:f32:1
// error: a kernel takes --arg
//
// Bytes are raw, and integers of one width are alike.
// test: run --global 1 --arg zeros:u8:4 --arg u32:1 --arg local:4 --save 0=-
// line: 0 0 128 63
kernel void scale(global float *data, int by, local int *room) {
    *data += by;
}
