// Each 1 that is added to 2^24 is lost. Their sum would not be.
// run: global=64 sum=float[1]:[16777216] => sum=[16777216]
// run: global=61 sum=float[1]:[5] => sum=[66]
// options: -cl-std=CL3.0
// applies: combined-atomics
kernel void k(global atomic_float *sum) {
    atomic_fetch_add_explicit(sum, 1.0f, memory_order_relaxed);
}
