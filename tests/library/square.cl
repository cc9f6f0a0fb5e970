// A power with the constant exponent 2 is one multiplication.
// test: lower --width 1
// count: 1 fmul
// not: fdiv
kernel void square(global float *x) { x[get_global_id(0)] = pow(x[get_global_id(0)], 2.0f); }
