// C += A B', in column-major order. An item sums 16 results in a private array, against a strip of B in local memory.
#define COLUMNS 16
#define DEPTH 8

__kernel void sgemm_panel(__global const float *a, __global const float *b, __global float *c, int n)
{
    __local float strip[DEPTH][COLUMNS];
    float sums[COLUMNS];
    for (int j = 0; j < COLUMNS; j++)
        sums[j] = 0.0f;
    int tx = get_local_id(0), ty = get_local_id(1);
    int row = get_group_id(0) * COLUMNS * DEPTH + ty * get_local_size(0) + tx, column = get_group_id(1) * COLUMNS;
    for (int first = 0; first < n; first += DEPTH) {
        strip[ty][tx] = b[column + tx + (first + ty) * n];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < DEPTH; k++) {
            float own = a[row + (first + k) * n];
            for (int j = 0; j < COLUMNS; j++)
                sums[j] += own * strip[k][j];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int j = 0; j < COLUMNS; j++)
        c[row + (column + j) * n] += sums[j];
}
