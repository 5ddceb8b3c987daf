// Gaussian elimination, one column for each pair of launches. Dimension 0 runs down the rows.
__kernel void gaussian_factors(__global float *factors, __global const float *a, int n, int t)
{
    int i = get_global_id(0);
    if (i < n - 1 - t)
        factors[n * (i + t + 1) + t] = a[n * (i + t + 1) + t] / a[n * t + t];
}

__kernel void gaussian_subtract(__global const float *factors, __global float *a, __global float *b, int n, int t)
{
    int i = get_global_id(0), j = get_global_id(1);
    if (i < n - 1 - t && j < n - t) {
        a[n * (i + 1 + t) + j + t] -= factors[n * (i + 1 + t) + t] * a[n * t + j + t];
        if (j == 0)
            b[i + 1 + t] -= factors[n * (i + 1 + t) + j + t] * b[t];
    }
}
