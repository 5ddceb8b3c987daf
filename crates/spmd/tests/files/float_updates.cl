// Each way to add floats with integer atomics is one update, which no lane has to repeat.
// run: global=192 local=96 sums=float[8] seen=int[1] => sums=[96,96,-192,-192,288,288,192,192] seen=[4560]
// applies: float-updates
// lacks: cmpxchg ptr addrspace(3)
#define BITS(space, p) ((volatile space uint *)(p))
kernel void k(global float *sums, global int *seen) {
    local float count;
    global float *own = sums + get_global_id(0) % 2;
    uint old, now = 0;
    do now = atomic_cmpxchg(BITS(global, own), old = now, as_uint(as_float(now) + 1));
    while (now != old);
    do old = *BITS(global, own + 2);
    while (atomic_cmpxchg(BITS(global, own + 2), old, as_uint(as_float(old) - 2)) != old);
    for (float left = 3; left != 0;) left = atomic_xchg(own + 4, atomic_xchg(own + 4, 0.0f) + left);

    if (get_local_id(0) == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    do old = *BITS(local, &count);
    while (atomic_cmpxchg(BITS(local, &count), old, as_uint(1 + as_float(old))) != old);
    if (get_group_id(0) == 0) atomic_add(seen, (int)as_float(old));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < 2) {
        do old = *BITS(global, own + 6);
        while (atomic_cmpxchg(BITS(global, own + 6), old, as_uint(as_float(old) + count)) != old);
    }
}
