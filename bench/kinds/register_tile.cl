// A product of doubles in 4x4 private tiles whose stride is an argument, as in ViennaCL's gemm for CPUs.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void register_tile(__global const double *a, __global const double *b, __global double *c, uint n, uint stride)
{
    uint column = get_global_id(0) * 4, row = get_global_id(1) * 4;
    double tile[4][4] = {0};
    for (uint k = 0; k < n; k++)
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 4; j++)
                tile[i][j] += b[k * n + (column + i) * stride] * a[(row + j) * n + k * stride];
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            c[(row + j) * n + (column + i) * stride] = tile[i][j];
}
