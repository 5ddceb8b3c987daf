// The sub-group meets again after its items have each held the lock. The last sub-group is short.
// run: widths=1,16 global=40 local=20 lock=int[1] sum=int[1] out=int[40]
//      => sum=[40] out=(sum(j, i % 20 < 16 ? 8 : 4, i - i % 20 % 8 + j))
// options: -cl-std=CL3.0
// cpu only: a GPU's sub-groups are longer
// fixed width: 8
kernel void k(global atomic_int *lock, global int *sum, global int *out) {
    while (atomic_exchange(lock, 1)) {}
    *sum += 1;
    atomic_store(lock, 0);
    out[get_global_id(0)] = sub_group_reduce_add((int)get_global_id(0));
}
