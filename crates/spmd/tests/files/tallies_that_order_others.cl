// Here it could: of two items, one has to see the other's store.
// run: global=64 bins=int[1] flags=int[2] => bins=[64] flags=[1,1]
// options: -cl-std=CL3.0
// tallies: []
kernel void k(global atomic_uint *bins, global atomic_uint *flags) {
    atomic_store_explicit(flags + get_global_id(0) % 2, 1, memory_order_relaxed);
    atomic_fetch_add(bins, 1);
}
