// A few work-items each sum a long run of floats, as in a reduction written for CPUs.
__kernel void long_sums(__global const float *values, __global float *sums, int run)
{
    int begin = get_global_id(0) * run;
    float sum = 0.0f;
    for (int i = begin; i < begin + run; i++)
        sum += values[i];
    sums[get_global_id(0)] = sum;
}
