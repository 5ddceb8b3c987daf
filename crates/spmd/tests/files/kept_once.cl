// What is the same for the whole group crosses a barrier in one place.
// run: global=72 local=24 out=int[72] scales=int[3]:[2,3,5] => out=((23 - i % 24) * scales[i / 24])
// applies: keep-once
kernel void k(global int *out, global const int *scales) {
    local int slots[24];
    int scale = scales[get_group_id(0)]; // expect: kept once across barrier
    slots[get_local_id(0)] = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = slots[23 - get_local_id(0)] * scale;
}
