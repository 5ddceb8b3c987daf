// The lock is in local memory, and what is added under it comes from the last item of the sub-group.
// run: widths=1,16 global=64 local=32 sums=int[2] => sums=[32 * 7, 32 * 7]
// options: -cl-std=CL3.0
// cpu only: a GPU's sub-groups are longer
// fixed width: 8
kernel void k(volatile global int *sums) {
    volatile local int lock;
    if (get_local_id(0) == 0) lock = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int last = sub_group_reduce_max(get_sub_group_local_id());
    while (atomic_xchg(&lock, 1)) {}
    sums[get_group_id(0)] += last;
    atomic_xchg(&lock, 0);
}
