// In each round, the odd items take a lock between two sub-group functions.
// run: widths=1,16 global=64 local=32 lock=int[1] sum=int[1] out=int[64] rounds=int:3
//      => sum=[32 * (0 + 1 + 2)] out=(rounds)
// options: -cl-std=CL3.0
// fixed width: 8
kernel void k(global atomic_int *lock, global int *sum, global int *out, int rounds) {
    int own = 0;
    for (int round = 0; round < rounds; round++) {
        int step = sub_group_broadcast(own, 0);
        if (get_sub_group_local_id() & 1) {
            while (atomic_fetch_or(lock, 1)) {}
            *sum += step;
            atomic_store(lock, 0);
        }
        own = sub_group_reduce_max(own + 1);
    }
    out[get_global_id(0)] = own;
}
