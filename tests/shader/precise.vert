// Only what is not precise may be contracted.
// test: translate {-O|--keep-spec}
// count: 1 fmul contract float
// count: 1 fmul float
// count: 1 @llvm.fma.f32(float %
// check: @exact = external {{.*}}addrspace(8) global float
#version 450
layout(location = 0) in vec4 v;
layout(location = 0) precise out float exact;
layout(location = 1) out float loose;
void main() {
    exact = v.x * v.y + fma(v.z, v.z, v.w);
    loose = v.z * v.w + v.x;
}
