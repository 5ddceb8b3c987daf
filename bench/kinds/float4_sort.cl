// Rounds of a sorting network on float4 that pass through local memory in groups of 8, as in silx's median filter.
__kernel void float4_sort(__global const float4 *in, __global float4 *out)
{
    __local float4 shared[8];
    uint item = get_local_id(0);
    float4 mine = in[get_global_id(0)];
    for (int round = 0; round < 64; round++) {
        uint distance = 1 << (round % 3);
        shared[item] = mine;
        barrier(CLK_LOCAL_MEM_FENCE);
        float4 theirs = shared[item ^ distance].wzyx;
        barrier(CLK_LOCAL_MEM_FENCE);
        // Partners keep opposite halves, so every value of the group reaches the result.
        bool keeps_low = ((item & distance) != 0) == (round & 1);
#ifdef SHUFFLES
        const uint4 lanes = (uint4)(0, 1, 2, 3);
        uint4 picks = lanes + (as_uint4(theirs < mine) & 4);
        float4 low = shuffle2(mine, theirs, picks), high = shuffle2(theirs, mine, picks);
        mine = keeps_low ? low : high;
        mine = shuffle(mine, lanes ^ (as_uint4(mine.xxzz > mine.yyww) & 1));
        mine = shuffle(mine, lanes ^ (as_uint4(mine.xyxy > mine.zwzw) & 2));
#else
        mine = keeps_low ? min(mine, theirs) : max(mine, theirs);
        mine = (float4)(min(mine.even, mine.odd), max(mine.even, mine.odd)).xzyw;
        mine = (float4)(min(mine.lo, mine.hi), max(mine.lo, mine.hi));
#endif
    }
    out[get_global_id(0)] = mine;
}
