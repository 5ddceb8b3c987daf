// Without masked accesses, a tail's lanes go one by one.
// run: global=129 x=float[140]:(i) y=float[140]:(-1) a=float:3 => y=(i < 129 ? 9 * i : -1)
// target: sse4.2
// summary: width 4 (128 of 128 bits)
// has: store <4 x float>
// has: store float
// lacks: llvm.masked
kernel void k(global const float *x, global float *y, float a) {
    size_t i = get_global_id(0);
    y[i] = x[i] * (a * a);
}
