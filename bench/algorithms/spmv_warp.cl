// A sparse product in which 32 items share a row, and add their sums in local memory.
#define TEAM 32

__kernel void spmv_warp(__global const float *restrict values, __global const int *restrict columns,
                        __global const int *restrict starts, __global const float *restrict x,
                        __global float *restrict y, int rows)
{
    __local volatile float partial[128];
    int t = get_local_id(0), member = t & (TEAM - 1);
    int row = get_group_id(0) * (get_local_size(0) / TEAM) + t / TEAM;
    float sum = 0;
    if (row < rows)
        for (int j = starts[row] + member; j < starts[row + 1]; j += TEAM)
            sum += values[j] * x[columns[j]];
    partial[t] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int half_team = TEAM / 2; half_team > 0; half_team /= 2) {
        if (member < half_team)
            partial[t] += partial[t + half_team];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (member == 0 && row < rows)
        y[row] = partial[t];
}
