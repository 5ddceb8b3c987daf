// The cheapest way down a grid. A group takes several rows at once, at the price of a halo on each side.
__kernel void pathfinder(__global const int *cost, __global const int *in, __global int *out, __local int *above,
                         __local int *here, int columns, int first_row, int rows)
{
    int t = get_local_id(0), width = get_local_size(0);
    int x = (int)get_group_id(0) * (width - 2 * rows) - rows + t;
    bool on_grid = x >= 0 && x < columns, valid = false;
    int west = x > 0 ? t - 1 : t, east = x < columns - 1 ? t + 1 : t;
    if (on_grid)
        above[t] = in[x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int r = 0; r < rows; r++) {
        valid = on_grid && t > r && t < width - 1 - r;
        if (valid)
            here[t] = min(min(above[west], above[t]), above[east]) + cost[(first_row + r) * columns + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (valid)
            above[t] = here[t];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (valid)
        out[x] = here[t];
}
