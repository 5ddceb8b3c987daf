// isa: neon
// emit has: frsqrte
// emit has: fmla
// emit has: .4s
// emit lacks: x18
kernel void k(global float *p, float a) {
    size_t i = get_global_id(0);
    p[i] = rsqrt(p[i]) * a + a;
}
