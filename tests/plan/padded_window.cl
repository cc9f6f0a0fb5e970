// Optimisers compute an index in each arm of a branch and join the copies. It is no less uniform or
// affine for that, so a window that is cut off at the edges needs no gather.
// build: -O0
// build: -O2
// build: clang-22 -O2
// input: image.npy f32 1*32
// input: weights.npy f32 1*18
// test: run --global 8,2 --arg image.npy --arg weights.npy --arg zeros:f32:16 --arg i32:2 --arg i32:2 --arg i32:8 --explain --width 4 --save 2=-
// not: gather
// line: 8 12 12 12 12 12 12 8 8 12 12 12 12 12 12 8
kernel void window(global const float *image, global const float *weights, global float *out, int planes, int height, int width) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int plane = 0; plane < planes; plane++)
#pragma unroll
    for (int row = 0; row < 3; row++)
#pragma unroll
      for (int column = 0; column < 3; column++) {
        int v = y + row - 1, u = x + column - 1;
        if (v >= 0 && v < height && u >= 0 && u < width)
          sum += image[(plane * height + v) * width + u] * weights[(plane * 3 + row) * 3 + column];
      }
  out[y * width + x] = sum;
}
