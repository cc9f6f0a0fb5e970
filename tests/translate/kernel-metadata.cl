// A runtime learns the arguments and the attributes of a kernel from its metadata.
// build: -O0 -cl-kernel-arg-info
// test: translate
// check: target triple = "spir64-unknown-unknown"
// check: define spir_kernel void @k(ptr addrspace(1) noalias align 16 %out, ptr addrspace(3) align 4 %shared, ptr addrspace(2) align 8 %table, i8 zeroext %flag, ptr byval(%struct.Pair) align 4 %pair, ptr addrspace(1) %picture, ptr addrspace(2) %how)
// check: !reqd_work_group_size !{{\d+}} !work_group_size_hint !{{\d+}} !vec_type_hint !{{\d+}} !intel_reqd_sub_group_size
// check: !{i32 1, i32 3, i32 2, i32 0, i32 0, i32 1, i32 0}
// next: !{!"none", !"none", !"none", !"none", !"none", !"write_only", !"none"}
// next: !{!"float4*", !"int*", !"long*", !"uchar", !"struct Pair", !"image2d_array_t", !"sampler_t"}
// next: !{!"restrict", !"volatile", !"", !"", !"", !"", !""}
// next: !{!"out", !"shared", !"table", !"flag", !"pair", !"picture", !"how"}
// check: !{i32 8, i32 4, i32 2}
// next: !{i32 16, i32 1, i32 1}
// next: !{<4 x float> undef, i32 1}
// next: !{i32 8}
// count: 1 define
struct Pair { int a, b; };

__attribute__((reqd_work_group_size(8, 4, 2), work_group_size_hint(16, 1, 1), vec_type_hint(float4),
               intel_reqd_sub_group_size(8)))
kernel void k(global float4 *restrict out, volatile local int *shared, constant long *table, uchar flag,
              struct Pair pair, write_only image2d_array_t picture, sampler_t how) {}
