// Without --keep-spec the default picks one branch.
// test: translate -O
// not: llvm.sin
// not: __spirv_SpecConstant
// test: translate -O --keep-spec
// check: %WAVY = tail call i1 @_Z20__spirv_SpecConstantib(i32 0, i1 false)
// check: %STEP = tail call i32 @_Z20__spirv_SpecConstantii(i32 1, i32 3)
// check: llvm.sin
// check: !{i32 2, !"LENGTH", !"the length of an array"}
// check: !{i32 3, !"", !"the size of the work-group"}
// not: SpecConstantii(i32 2
// A value that is given is no longer open.
// test: translate -O --keep-spec --spec 1=4
// check: SpecConstantib(i32 0
// check: 8.000000e+00
// not: SpecConstantii
#version 450
layout(constant_id = 0) const bool WAVY = false;
layout(constant_id = 1) const int STEP = 3;
layout(constant_id = 2) const int LENGTH = 8;
layout(local_size_x_id = 3) in;
layout(binding = 0) buffer Data { float x; };
shared float tile[LENGTH + 1];
void main() {
    tile[LENGTH] = WAVY ? sin(x) : x;
    barrier();
    x = tile[gl_LocalInvocationIndex] + float(2 * STEP);
}
