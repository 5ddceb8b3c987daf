// A transpose without local memory: only the shape of the groups keeps it in the cache.
#ifdef BY_GROUP
#define ID(d) (int)(get_group_id(d) * 16 + get_local_id(d))
#else
#define ID(d) (int)get_global_id(d)
#endif

__kernel void transpose_direct(__global const float *in, __global float *out, int n)
{
    out[ID(1) * n + ID(0)] = in[ID(0) * n + ID(1)];
}
