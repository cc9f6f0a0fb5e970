// Only kernels and compute shaders become a GPU's kernels.
// test: translate --target {nvptx64|amdgcn}
// error: a Fragment shader on
#version 450
void main() {}
