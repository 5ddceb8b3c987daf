// An exchange is no addition if it expects a stale value once, or if the addend comes from the old value.
// run: global=50 local=50 x=float[50]:(i) y=float[50]:(i) => x=(i == 7 ? 8 : i) y=(3 * i)
kernel void k(global float *x, global float *y) {
    volatile global uint *once = (global uint *)x + get_global_id(0), *tripled = (global uint *)y + get_global_id(0);
    uint old = *once;
    *once = old;
    atomic_cmpxchg(once, as_uint(7.0f), as_uint(as_float(old) + 1));
    old = *tripled;
    float twice = 2 * as_float(old);
    atomic_cmpxchg(tripled, old, as_uint(as_float(old) + twice));
}
