// A barrier's flags and memory scope may be computed, and it waits for the work-group whatever they are.
// build: writer -cl-std=CL3.0
// test: run --global 8 --local 8 --arg zeros:i32:8 --arg u32:{1|3} --width {1|4} --save 0=-
// line: 12 10 8 6 4 2 0 14
kernel void turn(global int *out, uint flags) {
  local int row[8];
  size_t i = get_local_id(0);
  row[i] = 2 * i;
  work_group_barrier(flags, flags == 1 ? memory_scope_work_group : memory_scope_device);
  out[i] = row[(14 - i) % 8];
}
