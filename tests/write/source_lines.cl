// A fault in OpenCL C has its line, with no option to ask for that.
// build: writer
// test: run --global 4 --arg zeros:i32:3 --checked
// error: source_lines.cl:6
kernel void overrun(global int *out) {
  out[get_global_id(0)] = 1;
}
