// The covariance of the columns of a table. An item computes one row of the upper triangle.
__kernel void covariance_mean(__global const float *data, __global float *mean, int rows, int columns)
{
    int j = get_global_id(0);
    if (j < columns) {
        float sum = 0.0f;
        for (int i = 0; i < rows; i++)
            sum += data[i * columns + j];
        mean[j] = sum / rows;
    }
}

__kernel void covariance_centre(__global float *data, __global const float *mean, int rows, int columns)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (i < rows && j < columns)
        data[i * columns + j] -= mean[j];
}

__kernel void covariance(__global const float *data, __global float *result, int rows, int columns)
{
    int a = get_global_id(0);
    if (a >= columns)
        return;
    for (int b = a; b < columns; b++) {
        float sum = 0.0f;
        for (int i = 0; i < rows; i++)
            sum += data[i * columns + a] * data[i * columns + b];
        result[a * columns + b] = result[b * columns + a] = sum / (rows - 1);
    }
}
