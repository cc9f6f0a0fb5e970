// test: lower --dump-after {translate|large-values|stage|library|fast-math|inline}
// check: @spv.twice(
// test: lower --dump-after {item|simplify|unroll|scalarize|propagate|select-stores|unset|join-barriers}
// check: @spirl.item(i64 %global_id.x, ptr %argument.0)
// not: @spv.twice(
// test: lower --dump-after {regions|version|loops|addresses}
// check: @spirl.region.0(
// not: @spirl.item(
// test: lower --dump-after {emit|optimize|finish} --cpu x86-64-v3
// check: @spirl_run(
// check: <8 x float>
// not: @spirl.region.0(
// test: lower --dump-after emit -o twice.o
// usage: --dump-after gives the LLVM IR of one kernel
kernel void twice(global float *values) { values[get_global_id(0)] *= 2; }
