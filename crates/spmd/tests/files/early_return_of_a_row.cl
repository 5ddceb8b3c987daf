// The first row returns. The others go on, though a test leaves them nothing to do between two barriers.
// run: global=16,8 local=16,8 out=int[128] mark=int[128] edge=int:1 => out=(i >= 16)
// run: global=16,8 local=16,8 out=int[128] mark=int[128] edge=int:3 => out=(i >= 16) mark=(i >= 16 && i < 48)
kernel void k(global int *out, global int *mark, int edge) {
    int x = get_local_id(0), y = get_local_id(1);
    if (y == 0) return;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (y < edge) mark[y * 16 + x] = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[y * 16 + x] = 1;
}
