// Each group adds up its values in local memory, with a barrier in a loop. The group size is a power of two.
kernel void sum(global const int *values, global int *total, local int *partial) {
    uint own = get_local_id(0);
    partial[own] = values[get_global_id(0)];
    for (uint active = get_local_size(0) / 2; active > 0; active /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < active)
            partial[own] += partial[own + active];
    }
    if (own == 0)
        atomic_add(total, partial[0]);
}
