// A histogram of the angles between points of the sky: a binary search for the bin, and a local atomic.
#define BINS 20
#define COPIES 16
#define THREADS 256

__kernel void tpacf(__global const float *x, __global const float *y, __global const float *z,
                    __constant float *edges, __global uint *histograms, int n)
{
    __local uint counts[BINS][COPIES];
    int t = get_local_id(0), own = get_global_id(0);
    for (int i = t; i < BINS * COPIES; i += THREADS)
        counts[i / COPIES][i % COPIES] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < n; k++) {
        float cosine = x[k] * x[own] + y[k] * y[own] + z[k] * z[own];
        uint low = 0, high = BINS;
        while (high > low + 1) {
            uint middle = (low + high) / 2;
            if (cosine >= edges[middle])
                high = middle;
            else
                low = middle;
        }
        if (cosine < edges[low] && cosine >= edges[high])
            atomic_inc(&counts[low][t % COPIES]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < BINS) {
        uint sum = 0;
        for (int i = 0; i < COPIES; i++)
            sum += counts[t][i];
        histograms[get_group_id(0) * BINS + t] = sum;
    }
}
