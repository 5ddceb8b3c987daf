// Only item 0 touches `total`, so it reports the value from before its own update, whenever other items run.
// run: global=64 local=64 out=int[8] all=int[64] => out=[0,10,20,30,40,50,60,70] all=(28)
kernel void k(global int *out, global int *all) {
    local int total;
    int lid = get_local_id(0);
    if (lid == 0) total = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < 8; i++) {
        int before = 0;
        if (lid == 0) before = total;
        all[get_global_id(0)] += i;
        if (lid == 0) total += 10;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid == 0) out[i] = before;
    }
}
