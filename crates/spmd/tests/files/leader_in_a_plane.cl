// The leader of a two-dimensional group keeps what it derived from two words, both of which it then changes.
// run: global=16,4 local=16,4 out=int[5] all=int[64] n=int:5 => out=(100 * 3 * i + 50 - i) all=(10)
kernel void k(global int *out, global int *all, int n) {
    local int state[2];
    int x = get_local_id(0), y = get_local_id(1);
    bool leads = x == 3 && y == 1;
    if (leads) state[0] = 0, state[1] = 50;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < n; i++) {
        int before = 0;
        if (leads) before = 100 * state[0] + state[1];
        all[16 * y + x] += i;
        if (leads) state[0] += 3, state[1] -= 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (leads) out[i] = before;
    }
}
