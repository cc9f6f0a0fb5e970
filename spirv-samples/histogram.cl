// Counts each value of a byte: first for one group, with local atomics, and then for all.
kernel void histogram(global const uchar *bytes, uint length, global uint *counts) {
    local uint own[256];
    for (uint bin = get_local_id(0); bin < 256; bin += get_local_size(0))
        own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < length; i += get_global_size(0))
        atomic_add(&own[bytes[i]], 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint bin = get_local_id(0); bin < 256; bin += get_local_size(0))
        atomic_add(&counts[bin], own[bin]);
}
