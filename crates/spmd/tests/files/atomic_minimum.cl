// A relaxed minimum looks first. One with an order does not.
// run: global=203 x=int[203]:(i * 37 % 203 - 50) relaxed=int[1]:[7] ordered=int[1]:[7] => relaxed=[-50] ordered=[-50]
// run: global=203 x=int[203]:(i) relaxed=int[1]:[-1] ordered=int[1]:[-2] => relaxed=[-1] ordered=[-2]
// options: -cl-std=CL3.0
// target: avx512
// applies: futile-atomics
// count 1: load atomic
// count 2: atomicrmw
kernel void k(global const int *x, global atomic_int *relaxed, global atomic_int *ordered) {
    int value = x[get_global_id(0)];
    atomic_fetch_min_explicit(relaxed, value, memory_order_relaxed);
    atomic_fetch_min_explicit(ordered, value, memory_order_seq_cst);
}
