// Sums one operation over a run of arguments. `T` is their type, and `OPERATION` an expression in x, y and the turn k.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

T across_statements(T x, T y)
{
    T product = x * y;
    T sum = product + y;
    T square = sum * sum;
    return square + x;
}

__kernel void loop(__global const T *starts, __global T *sums, int turns, T step)
{
    T x = starts[get_global_id(0)], y = x + 1, sum = 0;
    for (int k = 0; k < turns; k++) {
        sum += OPERATION;
        x += step;
    }
    sums[get_global_id(0)] = sum;
}
