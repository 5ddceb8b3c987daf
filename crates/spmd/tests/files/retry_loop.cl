// A loop that only retries a compare-exchange with what it has read is no wait, and stays in vector code.
// run: global=1000 local=50 sum=uint[1] scale=uint:3 => sum=[sum(id, 1000, id % 7 ? id % 4 * scale : 0)]
// applies: retry-loops
kernel void k(volatile global uint *sum, uint scale) {
    uint id = get_global_id(0), seen;
    if (id % 7 == 0) return;
    do seen = *sum;
    while (atomic_cmpxchg(sum, seen, seen + id % 4 * scale) != seen);
}
