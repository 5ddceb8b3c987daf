// Four rows go through a uniform loop together and share the load that does not depend on the row.
// The bounds check is made once for the box, so only the edge's copy of the loop has masks.
// run: global=40,37 a=float[37 * 37]:(i % 11) b=float[37 * 37]:(i % 7) c=float[37 * 37] n=long:37
//      => c=(sum(k, n, a[i / n * n + k] * b[k * n + i % n]))
// target: avx512
// applies: parts, guards
// summary: 4 in step along y
// count 1: load <16 x float>
// count 1: llvm.masked.load
// count 5: @llvm.fma.v16f32
kernel void k(global const float *a, global const float *b, global float *c, long n) {
    long x = get_global_id(0), y = get_global_id(1);
    if (x >= n) return;
    float sum = 0;
    for (long k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}
