// A counter that hands out work is no lock, and an atomic whose result steers only other atomics ends no loop.
// run: global=64 local=32 done=int[200] large=int[1] => done=(2 * i) large=[149]
// applies: work-counters
kernel void k(global int *done, global int *large) {
    local int next;
    if (get_local_id(0) == 0) next = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int job; (job = atomic_inc(&next)) < 200;)
        if (atomic_add(done + job, job) > 50) atomic_inc(large);
}
