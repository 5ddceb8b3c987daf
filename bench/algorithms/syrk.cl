// C = alpha A transpose(A) + beta C, summed in global memory.
__kernel void syrk(__global const float *a, __global float *c, float alpha, float beta, int n)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j < n) {
        c[i * n + j] *= beta;
        for (int k = 0; k < n; k++)
            c[i * n + j] += alpha * a[i * n + k] * a[j * n + k];
    }
}
