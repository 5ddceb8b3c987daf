// A count that another argument reads is seen at once, so a buffer that overlaps another is no tally.
// run: global=512 counted=uint[512] same=uint[512] seen=uint[512] rounds=uint:9 => counted=(9) seen=(0)
// run: global=512 counted=uint[512] same=counted seen=uint[512] rounds=uint:9 => counted=(9) seen=(9)
// applies: tallies
kernel void k(global uint *counted, global uint *same, global uint *seen, uint rounds) {
    uint id = get_global_id(0);
    for (uint round = 0; round < rounds; round++) atomic_inc(counted + id);
    seen[id] = atomic_add(same + id, 0);
}
