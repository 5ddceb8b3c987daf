// With no other atomics, the order that these ask for cannot show.
// run: global=5000 bins=long[4] => bins=(1250 * 0x80000001)
// options: -cl-std=CL3.0
// tallies: [0]
kernel void k(global atomic_ulong *bins) {
    atomic_fetch_add(bins + get_global_id(0) % 4, 0x80000001UL);
}
