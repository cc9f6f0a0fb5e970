// The symbols are those that clang gives these calls.
// build: -O0 -Dcl_intel_subgroups -Xclang -finclude-default-header -cl-no-stdinc --spirv-ext=+all
// test: translate
// check: @_Z21work_group_reduce_maxj(
// check: @_Z28sub_group_scan_exclusive_addf(
// check: @_Z20work_group_broadcastfmm(
// check: i32 @_Z14work_group_anyi(i32
// check: @_Z30sub_group_clustered_reduce_minij(
// check: @_Z47sub_group_non_uniform_scan_inclusive_logical_ori(
// check: @_Z31sub_group_ballot_exclusive_scanDv4_j(
// check: @_Z21sub_group_shuffle_xorfj(
// check: @_Z28intel_sub_group_shuffle_downffj(
// check: @_Z27intel_sub_group_block_read2PU3AS1Kj(
// check: @_Z29async_work_group_strided_copyPU3AS3fPU3AS1Kfmm9ocl_event(
// check: @_Z17wait_group_eventsiPU3AS49ocl_event(
// test: translate --builtins spirv
// check: @_Z17__spirv_GroupUMaxiij(i32 2, i32 0,
// check: target("spirv.Event") @_Z22__spirv_GroupAsyncCopyiPU3AS3fPU3AS1fllP13__spirv_Event(
kernel void k(global uint *u, global int *i, global float *f, local float *shared) {
    u[0] = work_group_reduce_max(u[1]);
    f[0] = sub_group_scan_exclusive_add(f[1]);
    f[2] = work_group_broadcast(f[3], 1, 2);
    i[0] = work_group_any(i[1]);
    i[2] = sub_group_clustered_reduce_min(i[3], 4);
    i[4] = sub_group_non_uniform_scan_inclusive_logical_or(i[5]);
    u[2] = sub_group_ballot_exclusive_scan(sub_group_ballot(i[6]));
    f[4] = sub_group_shuffle_xor(f[5], 1);
    f[6] = intel_sub_group_shuffle_down(f[7], f[8], 1);
    u[3] = intel_sub_group_block_read2(u).y;
    event_t done = async_work_group_strided_copy(shared, f, 8, 2, 0);
    wait_group_events(1, &done);
}
