// What a target cannot do is refused by name.
// test: translate --target {nvptx64|amdgcn} --entry picture
// error: an image on {{sm_75|gfx90a}} is not supported
// test: translate --target {nvptx64|amdgcn} --entry greet
// error: printf on
// test: translate --target nvptx64 --entry dimensions
// error: WorkDim on sm_75
// test: translate --target {nvptx64|amdgcn} --entry large
// error: a work-group of 2048 items on
kernel void picture(write_only image2d_t image) { write_imagef(image, (int2)0, 1); }
kernel void greet(int n) { printf("%d", n); }
kernel void dimensions(global uint *out) { *out = get_work_dim(); }
__attribute__((reqd_work_group_size(64, 32, 1))) kernel void large(void) {}
