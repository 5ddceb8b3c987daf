// The first vector returns between two barriers, and the rest of the group still has work after them.
// run: global=128 local=64 out=int[128] => out=(i % 64 >= 8)
kernel void k(global int *out) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) < 8) return;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0)] = 1;
}
