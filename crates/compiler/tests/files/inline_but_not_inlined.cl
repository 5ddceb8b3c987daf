// load has: define internal spir_func i32 @twice.cl
inline __attribute__((noinline)) int twice(int x) { return 2 * x; }
kernel void k(global int *p) { *p = twice(*p); }
