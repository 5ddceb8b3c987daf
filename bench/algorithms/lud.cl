// Blocked LU decomposition in place, without pivoting. `at` is the corner of the current diagonal block.
#define B 16

__kernel void lud_diagonal(__global float *m, __local float *block, int n, int at)
{
    int t = get_local_id(0);
    for (int i = 0; i < B; i++)
        block[i * B + t] = m[(at + i) * n + at + t];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < B - 1; k++) {
        if (t > k) {
            float factor = block[t * B + k] /= block[k * B + k];
            for (int j = k + 1; j < B; j++)
                block[t * B + j] -= factor * block[k * B + j];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 1; i < B; i++)
        m[(at + i) * n + at + t] = block[i * B + t];
}

// Half of a group solves a block to the right of the diagonal, the other half one below it.
__kernel void lud_perimeter(__global float *m, __local float *diagonal, __local float *right, __local float *below,
                            int n, int at)
{
    int t = get_local_id(0) % B, other = at + ((int)get_group_id(0) + 1) * B;
    bool is_right = get_local_id(0) < B;
    for (int i = 0; i < B; i++) {
        if (is_right) {
            diagonal[i * B + t] = m[(at + i) * n + at + t];
            right[i * B + t] = m[(at + i) * n + other + t];
        } else {
            below[i * B + t] = m[(other + i) * n + at + t];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_right) {
        for (int i = 1; i < B; i++)
            for (int k = 0; k < i; k++)
                right[i * B + t] -= diagonal[i * B + k] * right[k * B + t];
    } else {
        for (int j = 0; j < B; j++) {
            for (int k = 0; k < j; k++)
                below[t * B + j] -= below[t * B + k] * diagonal[k * B + j];
            below[t * B + j] /= diagonal[j * B + j];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < B; i++) {
        if (is_right)
            m[(at + i) * n + other + t] = right[i * B + t];
        else
            m[(other + i) * n + at + t] = below[i * B + t];
    }
}

__kernel void lud_interior(__global float *m, __local float *above, __local float *left, int n, int at)
{
    int tx = get_local_id(0), ty = get_local_id(1);
    int column = at + ((int)get_group_id(0) + 1) * B + tx, row = at + ((int)get_group_id(1) + 1) * B + ty;
    above[ty * B + tx] = m[(at + ty) * n + column];
    left[ty * B + tx] = m[row * n + at + tx];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0.0f;
    for (int k = 0; k < B; k++)
        sum += left[ty * B + k] * above[k * B + tx];
    m[row * n + column] -= sum;
}
