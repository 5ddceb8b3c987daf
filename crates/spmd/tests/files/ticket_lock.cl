// Each item waits until its ticket is served, and the wait ends with an exchange of what it has read.
// run: global=256 local=64 counters=uint[2] sum=int[1] => counters=[256,512] sum=[256]
// fixed width: 1
kernel void k(volatile global uint *counters, volatile global int *sum) {
    uint ticket = 2 * atomic_inc(counters), served;
    do served = counters[1];
    while (served < ticket || atomic_cmpxchg(counters + 1, served, served + 1) != served);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    *sum += 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_inc(counters + 1);
}
