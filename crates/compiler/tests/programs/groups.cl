// as: CL2.0 spirv spirv-O0
global uint offsets[2] = {5, 6};
global uint *global second = offsets + 1;

__attribute__((noinline)) uint where(uint *pointer) {
    return (to_global(pointer) != 0) + 2 * (to_local(pointer) != 0) + 4 * (to_private(pointer) != 0) + 8 * *pointer;
}

kernel void k(global uint *out, global const uint *in) {
    local uint shared[16];
    uint x = in[get_global_linear_id()];
    out += 64 * get_global_id(0);
    shared[get_local_linear_id()] = 1;
    *out++ = where(second) + 3 * where(shared + get_local_id(0)) + 5 * where(&x);
    *out++ = work_group_reduce_add(x) + work_group_scan_inclusive_max((int)x) + work_group_scan_exclusive_min(x);
    *out++ = work_group_broadcast(x, 3) + work_group_any(x % 16 == 0) + 2 * work_group_all(x > 0xffffff);
    *out++ = sub_group_reduce_max(x) + sub_group_broadcast(x, 2) + get_sub_group_id() + get_sub_group_local_id();
    *out++ = sub_group_shuffle_xor(x, 1) + sub_group_clustered_reduce_add(x, 4);
    if (x & 64) {
        uint4 ballot = sub_group_ballot(x & 128);
        out[0] = ballot.x + 256 * sub_group_ballot_bit_count(ballot) + get_sub_group_lt_mask().x;
        out[1] = sub_group_non_uniform_scan_inclusive_mul(x) + sub_group_elect() + sub_group_broadcast_first(x);
        out[2] = sub_group_non_uniform_reduce_logical_or((int)x & 256) != 0;
    }
    global atomic_uint *slot = (global atomic_uint *)out + 3;
    uint expected = 0;
    atomic_store_explicit(slot, x, memory_order_release);
    out[4] = atomic_compare_exchange_strong(slot, &expected, 1) + atomic_fetch_xor(slot, 7) + atomic_load(slot);
    out[5] = expected;
}
