// Heat in a chip. A group loads a tile with a halo and takes several time steps in local memory,
// the valid region shrinking by one cell with each.
#define SIDE 16

__kernel void hotspot(__global const float *power, __global const float *in, __global float *out,
                      int n, int steps, float along, float across, float cooling, float ambient)
{
    __local float heat[SIDE][SIDE], source[SIDE][SIDE], next[SIDE][SIDE];
    int tx = get_local_id(0), ty = get_local_id(1);
    int x = (int)get_group_id(0) * (SIDE - 2 * steps) - steps + tx;
    int y = (int)get_group_id(1) * (SIDE - 2 * steps) - steps + ty;
    bool on_chip = x >= 0 && x < n && y >= 0 && y < n;
    if (on_chip) {
        heat[ty][tx] = in[y * n + x];
        source[ty][tx] = power[y * n + x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    int west = x > 0 ? tx - 1 : tx, east = x < n - 1 ? tx + 1 : tx;
    int north = y > 0 ? ty - 1 : ty, south = y < n - 1 ? ty + 1 : ty;
    bool valid = false;
    for (int step = 1; step <= steps; step++) {
        valid = on_chip && tx >= step && tx < SIDE - step && ty >= step && ty < SIDE - step;
        if (valid) {
            float here = heat[ty][tx];
            next[ty][tx] = here + source[ty][tx] + along * (heat[ty][west] + heat[ty][east] - 2.0f * here)
                         + across * (heat[north][tx] + heat[south][tx] - 2.0f * here) + cooling * (ambient - here);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step == steps)
            break;
        if (valid)
            heat[ty][tx] = next[ty][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (valid)
        out[y * n + x] = next[ty][tx];
}
