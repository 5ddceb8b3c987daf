// In each round another item reads and updates `total`, and keeps the old value across the barrier.
// run: global=128 local=64 out=int[128] rounds=int:9 => out=(i % 64 % 7 || i % 64 / 7 >= rounds ? 0 : 1 << i % 64 / 7)
kernel void k(global int *out, int rounds) {
    local int total;
    int lid = get_local_id(0);
    if (lid == 0) total = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int round = 0; round < rounds; round++) {
        int before = 0;
        if (lid == 7 * round) before = total;
        out[get_global_id(0)] *= rounds - 8;
        if (lid == 7 * round) total *= 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid == 7 * round) out[get_global_id(0)] = before;
    }
}
