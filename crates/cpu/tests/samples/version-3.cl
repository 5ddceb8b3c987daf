// The source of version-3.bin, which `bulkhead build` made with -cl-std=CL3.0 for sse4.2, then for aarch64.
global int bias = 100;
typedef struct { global int *out; int scale; } Work;

__attribute__((intel_reqd_sub_group_size(16)))
kernel void sums(Work work) {
    work.out[get_global_id(0)] = sub_group_reduce_add(work.scale) + bias;
}
