// A sub-group function asks for a vector, and a lock for one item at a time.
// run: widths=1,16 global=256 local=64 lock=int[1] sum=int[1] => sum=[256]
// options: -cl-std=CL3.0
// fixed width: 8
kernel void k(volatile global int *lock, volatile global int *sum) {
    int n = sub_group_reduce_max(1);
    while (atomic_cmpxchg(lock, 0, 1)) {}
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    *sum += n;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(lock, 0);
}
