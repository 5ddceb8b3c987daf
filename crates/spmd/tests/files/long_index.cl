// An index that is a long chain of sums, each of the two before, is followed only so far.
// The chain gives `id * (165580141 * n + 102334155)`, which wraps to `id` for this `n`.
// run: global=8 local=8 a=int[8]:(10 * i) out=int[8] n=long:-1365449270921735602 => out=(10 * i)
// has: llvm.masked.gather
#define TWO p += q; q += p;
#define TEN TWO TWO TWO TWO TWO
kernel void k(global const int *a, global int *out, ulong n) {
    ulong id = get_local_id(0), p = id, q = id * n;
    TEN TEN TEN TEN
    out[id] = a[q];
}
