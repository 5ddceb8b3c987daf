// Electromagnetic waves on a 2D staggered grid: three short kernels for each time step.
__kernel void fdtd_ey(__global float *ey, __global const float *hz, __global const float *drive, int t, int n)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j < n) {
        if (i == 0)
            ey[j] = drive[t];
        else
            ey[i * n + j] -= 0.5f * (hz[i * n + j] - hz[(i - 1) * n + j]);
    }
}

__kernel void fdtd_ex(__global float *ex, __global const float *hz, int n)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j > 0 && j < n)
        ex[i * n + j] -= 0.5f * (hz[i * n + j] - hz[i * n + j - 1]);
}

__kernel void fdtd_hz(__global const float *ex, __global const float *ey, __global float *hz, int n)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n - 1 && j < n - 1)
        hz[i * n + j] -= 0.7f * (ex[i * n + j + 1] - ex[i * n + j] + ey[(i + 1) * n + j] - ey[i * n + j]);
}
