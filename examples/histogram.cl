// Each group of 256 work-items counts in local memory first, so that few atomics reach global memory.
kernel void histogram(global const uchar *bytes, uint length, global uint *counts) {
    local uint own[256];
    size_t bin = get_local_id(0);
    own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t i = get_global_id(0); i < length; i += get_global_size(0))
        atomic_inc(&own[bytes[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counts[bin], own[bin]);
}
