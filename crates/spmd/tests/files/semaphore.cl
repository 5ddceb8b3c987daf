// Three permits in local memory are fewer than a vector has lanes.
// run: global=128 local=64 passed=int[1] => passed=[128]
// fixed width: 1
kernel void k(global int *passed) {
    volatile local int permits;
    if (get_local_id(0) == 0) permits = 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (;;) {
        int free = permits;
        if (free > 0 && atomic_cmpxchg(&permits, free, free - 1) == free) break;
    }
    atomic_inc(passed);
    atomic_inc(&permits);
}
