// In each round sixteen more items return, from the front, while a bound shrinks.
// run: global=64 local=64 out=int[64] mark=int[64] rounds=int:3 => out=(min(i / 16, 3)) mark=(i >= 16 && i < 24)
kernel void k(global int *out, global int *mark, int rounds) {
    int lid = get_local_id(0);
    for (int round = 1; round <= rounds; round++) {
        if (lid < 16 * round) return;
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (lid < 24 / round) mark[lid] += 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[lid] += 1;
    }
}
