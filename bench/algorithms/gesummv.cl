// y = alpha * A x + beta * B x, with each item summing its rows in global memory.
__kernel void gesummv(__global float *a, __global float *b, __global float *x, __global float *y,
                      __global float *partial, float alpha, float beta, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        for (int j = 0; j < n; j++) {
            partial[i] += a[i * n + j] * x[j];
            y[i] += b[i * n + j] * x[j];
        }
        y[i] = alpha * partial[i] + beta * y[i];
    }
}
