// Clang routes a `break` through the end of its scope. A retry that leaves so is no wait, nor is the loop around it.
// run: global=200 local=50 best=uint[1] rounds=uint:3 => best=[201]
// applies: retry-loops
// summary: divergent loops: 1
kernel void k(volatile global uint *best, uint rounds) {
    for (uint round = 0; round < rounds; round++) {
        uint own = get_global_id(0) + round;
        for (;;) {
            uint seen = *best;
            if (seen >= own) break;
            if (atomic_cmpxchg(best, seen, own) == seen) break;
        }
    }
}
