kernel void k(global int *a) {
    local int copy[4];
    event_t copied = async_work_group_copy(copy, a, 4, 0);
    wait_group_events(1, &copied);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    atomic_inc(&a[0]);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (get_global_id(0) == 0) {
        a[1] = any((int2)(copy[0], -copy[1]));
        a[2] = ldexp((float2)(copy[1]), copy[3]).y;
    }
}
