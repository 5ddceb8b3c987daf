// normalise has: @__bh_kernel
#if __OPENCL_VERSION__ != 310 || __OPENCL_C_VERSION__ != 120 || !__ENDIAN_LITTLE__ || !cl_khr_fp64
#error a macro is missing
#endif
#if defined __SPIR__ || defined cl_intel_media_block_io || defined cl_amd_media_ops
#error a macro promises too much
#endif
#pragma OPENCL_EXTENSION cl_khr_fp64 : enable
static twice(global double *p) { return 2 * *p; }
kernel void k(global double2 *p __attribute__((max_constant_size(64)))) {
    global double *address = 16 + (long)p;
    p->x = twice(p) + *address;
}
