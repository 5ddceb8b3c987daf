// SYCL's parallel_for over a range that it has rounded up: a grid-stride loop in 64 bits that runs at most once.
__kernel void rounded_range(__global const float *in, __global float *out, ulong n)
{
    for (ulong i = get_global_id(0); i < n; i += get_global_size(0))
        out[i] = in[i] + 1.0f;
}
