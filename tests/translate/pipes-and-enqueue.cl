// The symbols are those that clang gives these calls.
// build: -O0
// test: translate --builtins opencl2.0
// check: i32 @__read_pipe_2(ptr addrspace(1) %{{\w+}}, ptr addrspace(4) %{{\w+}}, i32 4, i32 4)
// check: ptr @__work_group_reserve_write_pipe(
// check: @__write_pipe_4(
// check: @__commit_write_pipe(
// check: @__get_pipe_num_packets_ro(
// check: @__get_pipe_max_packets_wo(
// check: ptr addrspace(1) @__to_global(ptr addrspace(4)
// check: @_Z17get_default_queuev()
// check: @_Z10ndrange_1Dmmm(ptr sret(%struct.ndrange_t) %{{\w+}}, i64 1, i64 8, i64 2)
// check: @__enqueue_kernel_basic(
// check: @__enqueue_kernel_events_varargs(
// check: @_Z13release_event12ocl_clkevent(
// check: @__get_kernel_work_group_size_impl(
// test: translate --builtins {opencl1.2|spirv}
// check: @_Z21__spirv_EnqueueKernelP13__spirv_Queuei9ndrange_tiPU3AS4P19__spirv_DeviceEventS5_U13block_pointerFvvEPU3AS4cii(
kernel void k(read_only pipe int in, write_only pipe int out, global int *a) {
    int x;
    read_pipe(in, &x);
    reserve_id_t place = work_group_reserve_write_pipe(out, 2);
    write_pipe(out, place, 1, &x);
    commit_write_pipe(out, place);
    a[0] = get_pipe_num_packets(in);
    a[1] = get_pipe_max_packets(out);
    a[2] = *to_global((int *)a);
    queue_t queue = get_default_queue();
    ndrange_t range = ndrange_1D(1, 8, 2);
    enqueue_kernel(queue, 0, range, ^{ a[3] = 1; });
    clk_event_t done;
    enqueue_kernel(queue, 0, range, 0, 0, &done, ^(local void *shared) { a[4] = 1; }, 16u);
    release_event(done);
    a[5] = get_kernel_work_group_size(^{ a[6] = 1; });
}
