// A loaded value is saved across a barrier, but an address is computed again and keeps its stride.
// run: global=128 local=64 x=int[128]:(i * i) => x=(x[i] + x[i / 64 * 64 + 63 - i % 64] + x[i / 64 * 64 + 63])
// applies: recompute
// summary: barriers: 1
// count 3: store <8 x i32>
// lacks: gather
// lacks: scatter
// lacks: x ptr
kernel void k(global int *x) {
    local int slots[64];
    size_t i = get_local_id(0);
    global int *at = x + get_global_id(0);
    int own = *at;              // expect: saved across barrier
    slots[i] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    int theirs = slots[63 - i]; // expect: reversed load
    *at = own + theirs + slots[63];
}
