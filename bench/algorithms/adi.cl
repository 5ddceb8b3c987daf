// Alternating directions: each item sweeps a row, where every cell needs the one before, and then a column.
__kernel void adi_rows(__global float *a, __global float *b, __global float *x, int n)
{
    int i = get_global_id(0);
    if (i < n)
        for (int j = 1; j < n; j++) {
            x[i * n + j] -= x[i * n + j - 1] * a[i * n + j] / b[i * n + j - 1];
            b[i * n + j] -= a[i * n + j] * a[i * n + j] / b[i * n + j - 1];
        }
}

__kernel void adi_columns(__global float *a, __global float *b, __global float *x, int i, int n)
{
    int j = get_global_id(0);
    if (j < n) {
        x[i * n + j] -= x[(i - 1) * n + j] * a[i * n + j] / b[(i - 1) * n + j];
        b[i * n + j] -= a[i * n + j] * a[i * n + j] / b[(i - 1) * n + j];
    }
}
