// Needleman-Wunsch alignment. A launch fills one anti-diagonal of blocks, and a group sweeps one block.
// `score` has a border row and column, so its side is n + 1.
#define B 16

__kernel void nw(__global const int *match, __global int *score, int n, int gap, int diagonal, int first_block)
{
    __local int tile[B + 1][B + 1], gain[B][B];
    int t = get_local_id(0), block = first_block + get_group_id(0);
    int left = block * B, top = (diagonal - block) * B;
    __global int *corner = score + top * (n + 1) + left;
    if (t == 0)
        tile[0][0] = corner[0];
    tile[0][t + 1] = corner[t + 1];
    tile[t + 1][0] = corner[(t + 1) * (n + 1)];
    for (int i = 0; i < B; i++)
        gain[i][t] = match[(top + i) * n + left + t];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int sweep = 0; sweep < 2 * B - 1; sweep++) {
        int i = sweep - t;
        if (i >= 0 && i < B)
            tile[i + 1][t + 1] = max(tile[i][t] + gain[i][t], max(tile[i + 1][t], tile[i][t + 1]) - gap);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 1; i <= B; i++)
        corner[i * (n + 1) + t + 1] = tile[i][t + 1];
}
