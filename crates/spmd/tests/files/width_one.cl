// The fallback is the same emitter at width 1.
// run: global=131 x=float[131]:(i) y=float[131] a=float:3 => y=(9 * i)
// settings: BULKHEAD_RUNG=narrow
// summary: width 1 (
// has: store float
// lacks: x float>
kernel void k(global const float *x, global float *y, float a) {
    size_t i = get_global_id(0);
    y[i] = x[i] * (a * a);
}
