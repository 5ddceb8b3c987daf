// A matrix product in groups of one work-item, which finds its element from the group's id.
__kernel void lone_gemm(__global const float *a, __global const float *b, __global float *c, int n)
{
    int column = get_group_id(0), row = get_group_id(1);
    float sum = 0.0f;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
