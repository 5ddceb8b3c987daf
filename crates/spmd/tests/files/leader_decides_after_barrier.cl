// What the leader read before a barrier decides a branch after it.
// run: global=64 local=64 out=int[6] all=int[64] n=int:6 => out=[0,1,0,1,0,1] all=(15)
kernel void k(global int *out, global int *all, int n) {
    local int flag;
    int lid = get_local_id(0);
    if (lid == 0) flag = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < n; i++) {
        bool was_set = false;
        if (lid == 0) was_set = flag;
        all[lid] += i;
        if (lid == 0) flag ^= 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid == 0 && was_set) out[i] = 1;
    }
}
