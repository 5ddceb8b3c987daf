// Sums linearly filtered pixels along a short line.
__kernel void filter(__read_only image2d_t picture, __global float4 *sums, int turns, int side)
{
    const sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    int id = get_global_id(0);
    float2 at = (float2)(id % side + 0.75f, id / side % side + 0.5f);
    float4 sum = 0;
    for (int k = 0; k < turns; k++) {
        sum += read_imagef(picture, linear, at);
        at.y += 0.25f;
    }
    sums[id] = sum;
}
