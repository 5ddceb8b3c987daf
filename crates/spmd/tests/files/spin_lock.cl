// A lane that holds a lock could not release it while its neighbours spin.
// run: global=256 local=64 lock=int[1] sum=int[1] => sum=[255 * 256 / 2]
// fixed width: 1
// summary: width 1 (
kernel void k(volatile global int *lock, volatile global int *sum) {
    while (atomic_cmpxchg(lock, 0, 1)) {}
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    *sum += get_global_id(0);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(lock, 0);
}
