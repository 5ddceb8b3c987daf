// A sparse product whose rows are padded to one length, and stored column by column.
__kernel void spmv_ellpack(__global const float *values, __global const int *columns, __global const int *lengths,
                           __global const float *x, __global float *y, int rows)
{
    int row = get_global_id(0);
    if (row < rows) {
        float sum = 0;
        for (int i = 0, length = lengths[row]; i < length; i++)
            sum += values[i * rows + row] * x[columns[i * rows + row]];
        y[row] = sum;
    }
}
