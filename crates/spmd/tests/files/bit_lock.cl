// A lock in one bit of a word looks like a loop that retries, but it waits.
// run: global=256 local=64 word=uint[1]:[6] sum=int[1] => sum=[256]
// fixed width: 1
kernel void k(volatile global uint *word, volatile global int *sum) {
    uint old;
    do old = *word;
    while ((old & 1) || atomic_cmpxchg(word, old, old | 1) != old);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    *sum += 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_and(word, ~1u);
}
