// Sorts each block of 512 keys by four bits, with one split for each bit and a local scan for each split.
#define THREADS 128

uint scan_before(uint value, __local uint *sums)
{
    int t = get_local_id(0);
    sums[t] = 0;
    t += THREADS;
    sums[t] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 1; step < THREADS; step *= 2) {
        uint earlier = sums[t - step];
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[t] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return sums[t - 1];
}

__kernel void radix_sort(__global const uint4 *in, __global uint4 *out, uint first_bit)
{
    __local uint memory[4 * THREADS], zeros;
    int t = get_local_id(0);
    uint4 key = in[get_global_id(0)];
    for (uint bit = first_bit; bit < first_bit + 4; bit++) {
        uint4 is_zero = (~key >> bit) & 1;
        uint4 before = (uint4)(0, is_zero.x, is_zero.x + is_zero.y, is_zero.x + is_zero.y + is_zero.z);
        before += scan_before(before.w + is_zero.w, memory);
        if (t == THREADS - 1)
            zeros = before.w + is_zero.w;
        barrier(CLK_LOCAL_MEM_FENCE);
        memory[is_zero.x ? before.x : zeros + 4 * t - before.x] = key.x;
        memory[is_zero.y ? before.y : zeros + 4 * t + 1 - before.y] = key.y;
        memory[is_zero.z ? before.z : zeros + 4 * t + 2 - before.z] = key.z;
        memory[is_zero.w ? before.w : zeros + 4 * t + 3 - before.w] = key.w;
        barrier(CLK_LOCAL_MEM_FENCE);
        key = vload4(t, memory);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = key;
}
