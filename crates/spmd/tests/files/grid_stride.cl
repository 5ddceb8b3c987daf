// A loop that leaps by the global size prefetches for itself, and runs without masks while it can.
// run: global=131 x=float[700]:(i) y=float[700]:(-1) n=long:603 => y=(i < n ? i : -1)
// applies: prefetch, unmasked-loops
// has: load <8 x float>
// has: llvm.prefetch
// lacks: gather
kernel void k(global const float *x, global float *y, ulong n) {
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) y[i] = x[i];
}
