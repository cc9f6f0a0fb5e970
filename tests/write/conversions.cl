// The source's sign decides how a conversion extends, and the result's how it saturates.
// build: writer
// test: run --global 1 --arg zeros:i64:12 --arg i8:-2 --arg u32:4294967295 --arg f64:-2.5 --save 0=-
// line: 4294967294 4294967295 0 2147483647 127 -2 4294967295 -3 -2 0 4294967040 -2
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void convert(global long *out, char small, uint large, double real) {
  out[0] = convert_uint(small);
  out[1] = convert_long(large);
  out[2] = convert_uchar_sat(small);
  out[3] = convert_int_sat(large);
  out[4] = convert_char2_sat((uint2)large).y;
  out[5] = convert_double(small);
  out[6] = convert_double3((uint3)large).z;
  out[7] = convert_int_rtn(real);
  out[8] = convert_int_rte(real);
  out[9] = convert_ulong_sat_rtp(real);
  out[10] = convert_float_rtz(large);
  out[11] = convert_half(small);
}
