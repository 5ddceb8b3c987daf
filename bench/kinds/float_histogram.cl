// Four weighted histograms in local memory, with floats added by compare-exchange, as in LightGBM.
#define ATTEMPT                                                                   \
    expected = seen;                                                              \
    seen = atomic_cmpxchg(slot, expected, as_uint(as_float(expected) + amount));  \
    if (seen == expected)                                                         \
        return;

void add_float(volatile __local uint *slot, float amount)
{
    uint expected, seen = *slot;
#ifdef UNROLLED
    ATTEMPT ATTEMPT ATTEMPT ATTEMPT ATTEMPT ATTEMPT ATTEMPT ATTEMPT
#endif
    for (;;) {
        ATTEMPT
    }
}

__kernel void float_histogram(__global const uchar4 *features, __global const float *weights, __global float *sums, int n)
{
    __local uint bins[256];
    bins[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int row = get_global_id(0); row < n; row += get_global_size(0)) {
        uchar4 feature = features[row];
        float weight = weights[row];
        add_float(bins + feature.x, weight);
        add_float(bins + 64 + feature.y, weight);
        add_float(bins + 128 + feature.z, weight);
        add_float(bins + 192 + feature.w, weight);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[get_global_id(0)] = as_float(bins[get_local_id(0)]);
}
