// Math functions of the widest vectors.
__kernel void float16_math(__global const float16 *in, __global float16 *out)
{
    float16 x = in[get_global_id(0)];
    out[get_global_id(0)] = exp(x) + log(x);
}
