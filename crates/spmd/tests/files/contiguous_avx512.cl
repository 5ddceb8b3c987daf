// Masks are cheap here, so one masked body serves the tail too.
// run: global=131 x=float[150]:(i) y=float[150]:(-1) a=float:3 => y=(i < 131 ? 9 * i : -1)
// target: avx512
// summary: width 16 (512 of 512 bits)
// count 1: fmul <16 x float>
// has: llvm.masked.store.v16f32
kernel void k(global const float *x, global float *y, float a) {
    size_t i = get_global_id(0);
    y[i] = x[i] * (a * a);
}
