// A load made before a barrier keeps its value when the slot is overwritten after it.
// run: widths=1,8,16 global=5 local=5 out=int[5] => out=[1,2,3,4,0]
kernel void rotate_ids(global int *out) {
    local int slot[5];
    size_t i = get_local_id(0);
    slot[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    int next = slot[(i + 1) % 5]; // expect: saved across barrier
    barrier(CLK_LOCAL_MEM_FENCE);
    slot[i] = -1;
    out[i] = next;                // expect: contiguous store
}
