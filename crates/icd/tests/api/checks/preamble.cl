// What the kernels of `unset.cl`, `races.cl` and `shared.cl` have in common.
#define KERNEL(name)                                                                                  \
    kernel void name(global int *out, global int *next, global int *in, constant int *table,          \
                     local int *scratch, int n, write_only image2d_t picture, global int *fresh)
#define I ((int)get_global_id(0))
#define L ((int)get_local_id(0))
#define G ((int)get_group_id(0))
