// In a kernel with barriers, a sum that is kept in a buffer still moves to a register, past loads of local memory.
// run: global=16 local=8 sums=float[16]:(100 * i) terms=local[32] n=long:7 => sums=(100 * i + 21)
// has: phi <8 x float>
kernel void k(global float *sums, local float *terms, long n) {
    terms[get_local_id(0)] = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (long j = 0; j < n; j++) sums[get_global_id(0)] += terms[j];
}
