// Lanes that add to one global address do so once, and local atomics need no lock.
// The total is not a tally, since the counts are stored in the same buffer.
// run: global=128 local=16 x=int[128]:(i * i % 16) out=int[129] bins=local[64]
//      => out=(i == 128 ? sum(j, 128, x[j]) : sum(j, 16, x[j] == i % 16))
// target: avx512
// applies: combined-atomics, local-atomics
// count 1: atomicrmw
// has: llvm.vector.reduce.add.v16i32
kernel void k(global const int *x, global int *out, local int *bins) {
    int value = x[get_global_id(0)];
    bins[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(out + 128, value);
    atomic_inc(bins + value);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = bins[get_local_id(0)];
}
