// Doubles an image's size, so that addresses are half of the ids.
#define PITCH 2048

__kernel void enlarge(__global const float *restrict in, __global float *restrict out, int left)
{
    int x = get_global_id(0) + left, y = get_global_id(1);
    int nearest = (y >> 1) * PITCH + (x >> 1);
    out[y * PITCH + x] = 0.25f * in[nearest + 2 * (x & 1)] + 0.75f * in[nearest];
}
