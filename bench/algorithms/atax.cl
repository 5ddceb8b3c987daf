// y = transpose(A) A x. In the first kernel each item walks a row, in the second a column.
__kernel void atax_rows(__global const float *a, __global const float *x, __global float *partial, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        partial[i] = 0.0f;
        for (int j = 0; j < n; j++)
            partial[i] += a[i * n + j] * x[j];
    }
}

__kernel void atax_columns(__global const float *a, __global const float *partial, __global float *y, int n)
{
    int j = get_global_id(0);
    if (j < n) {
        y[j] = 0.0f;
        for (int i = 0; i < n; i++)
            y[j] += a[i * n + j] * partial[i];
    }
}
