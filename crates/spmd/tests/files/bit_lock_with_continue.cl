// This loop also goes round without an exchange, while the bit is set, so it waits.
// run: global=256 local=64 word=uint[1] sum=uint[1] => word=[0] sum=[256]
// fixed width: 1
kernel void k(volatile global uint *word, volatile global uint *sum) {
    for (;;) {
        uint seen = *word;
        if (seen & 1) continue;
        if (atomic_cmpxchg(word, seen, seen | 1) == seen) break;
    }
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    *sum += 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_and(word, ~1u);
}
