// A sparse product in ELL format: a grid-stride loop, and a gather under a test of the data, as in ViennaCL.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void ell_double(__global const int *columns, __global const double *values, __global const double *x,
                         __global double *y, uint rows, uint per_row)
{
    for (uint row = get_global_id(0); row < rows; row += get_global_size(0)) {
        double sum = 0.0;
        for (uint k = 0, at = row; k < per_row; k++, at += rows) {
            double value = values[at];
            if (value != 0.0)
                sum += x[columns[at]] * value;
        }
        y[row] = sum;
    }
}
