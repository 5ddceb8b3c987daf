// QR by Gram and Schmidt: three launches for each column, the first with one working item.
__kernel void gramschmidt_norm(__global float *a, __global float *r, int k, int n)
{
    if (get_global_id(0) == 0) {
        float sum = 0.0f;
        for (int i = 0; i < n; i++)
            sum += a[i * n + k] * a[i * n + k];
        r[k * n + k] = sqrt(sum);
    }
}

__kernel void gramschmidt_scale(__global float *a, __global float *r, __global float *q, int k, int n)
{
    int i = get_global_id(0);
    if (i < n)
        q[i * n + k] = a[i * n + k] / r[k * n + k];
}

__kernel void gramschmidt_project(__global float *a, __global float *r, __global float *q, int k, int n)
{
    int j = get_global_id(0);
    if (j > k && j < n) {
        r[k * n + j] = 0.0f;
        for (int i = 0; i < n; i++)
            r[k * n + j] += q[i * n + k] * a[i * n + j];
        for (int i = 0; i < n; i++)
            a[i * n + j] -= q[i * n + k] * r[k * n + j];
    }
}
