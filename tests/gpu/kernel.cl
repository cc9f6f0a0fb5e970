// Each target's convention, address spaces, barrier and scopes.
// test: translate --target nvptx64 --cpu sm_90
// check: target triple = "nvptx64-nvidia-cuda"
// check: @spirl_dynamic_local = external addrspace(3) global
// check: define ptx_kernel void @k(ptr addrspace(1) %out, i32 %shared, ptr byval(%struct.Pair) align 4 %pair)
// count: 1 call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
// count: 1 atomicrmw add ptr addrspace(3) {{.*}} syncscope("block")
// count: 1 atomicrmw max ptr addrspace(1) {{.*}} syncscope("device")
// count: 1 "nvvm.reqntid"="8,4,1"
// count: 1 declare float @__nv_tgammaf(
// test: translate --target amdgcn
// check: define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(3) %shared, ptr addrspace(4) byref(%struct.Pair) align 4 %pair)
// check: alloca {{.*}}, addrspace(5)
// check: fence syncscope("workgroup") release
// next: call void @llvm.amdgcn.s.barrier()
// next: fence syncscope("workgroup") acquire
// count: 1 atomicrmw add ptr addrspace(3) {{.*}} syncscope("workgroup")
// count: 1 atomicrmw max ptr addrspace(1) {{.*}} syncscope("agent")
// count: 1 "amdgpu-flat-work-group-size"="32,32"
// count: 1 declare float @__ocml_tgamma_f32(
// test: translate --target nvptx64 --cpu gfx90a
// usage: nvptx64 has no processor "gfx90a"; it has sm_
struct Pair { int values[2]; };

__attribute__((reqd_work_group_size(8, 4, 1)))
kernel void k(global int *out, local int *shared, struct Pair pair) {
    atomic_add(shared, pair.values[get_local_id(0) & 1]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_max(out, tgamma((float)*shared));
}
