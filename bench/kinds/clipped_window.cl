// A 3D convolution whose loop bounds are clipped at the border, as in gputools.
__kernel void clipped_window(__global const float *in, __constant float *weights, __global float *out, int radius)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    int width = get_global_size(0), height = get_global_size(1), depth = get_global_size(2), side = 2 * radius + 1;
    float sum = 0.0f;
    for (int dx = max(-radius, -x); dx <= min(radius, width - 1 - x); dx++)
        for (int dy = max(-radius, -y); dy <= min(radius, height - 1 - y); dy++)
            for (int dz = max(-radius, -z); dz <= min(radius, depth - 1 - z); dz++)
                sum += weights[((dz + radius) * side + dy + radius) * side + dx + radius]
                     * in[((z + dz) * height + y + dy) * width + x + dx];
    out[(z * height + y) * width + x] = sum;
}
