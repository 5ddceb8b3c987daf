// Sixteen sums do not fit AVX2's registers, so two loops make eight each, and both load `x`.
// run: global=8 local=8 x=float[40]:(i % 3 + 1) out=float[8] n=long:5
//      => out=(sum(k, 16, (k ? -1 : 1) * fold(j, n, s, k, s * x[8 * j + i] + x[8 * j + i])))
// applies: fission
// count 2: load <8 x float>
// count 16: @llvm.fma
kernel void k(global const float *x, global float *out, long n) {
    size_t id = get_local_id(0);
    float sums[16];
    _Pragma("unroll") for (int k = 0; k < 16; k++) sums[k] = k;
    long j = 0;
    do {
        float v = x[8 * j + id];
        _Pragma("unroll") for (int k = 0; k < 16; k++) sums[k] = fma(sums[k], v, v);
    } while (++j < n);
    _Pragma("unroll") for (int k = 1; k < 16; k++) sums[0] -= sums[k];
    out[id] = sums[0];
}
