// All the items within a later bound have returned, and a value is kept once across that region.
// run: global=128 local=64 out=int[128] mark=int[128] gone=int:32 edge=int[1]:[20] => out=(i % 64 < gone ? 0 : 20)
kernel void k(global int *out, global int *mark, int gone, global const int *edge) {
    int lid = get_local_id(0);
    if (lid < gone) return;
    barrier(CLK_GLOBAL_MEM_FENCE);
    int limit = *edge;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (lid < limit) mark[get_global_id(0)] = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0)] = limit;
}
