// A sub-group of 16 reaches from one row of 6 into the next, and the last is short.
// run: global=6,7 local=6,7 widths=1,16 y=int[42] => y=(i % 2 ? min(i / 16 * 16 + 15, 41) : 0)
// options: -cl-std=CL3.0
// least width: 16
__attribute__((intel_reqd_sub_group_size(16)))
kernel void k(global int *y) {
    int i = get_local_linear_id();
    if (i % 2)
        y[i] = sub_group_non_uniform_reduce_max(i);
}
