// arguments: -cl-std=CL1.2 -cl-std=CL3.1 -Werror
// source has: store i32 620
kernel void k(global int *p) {
    int *generic_pointer = p;
    *generic_pointer = __OPENCL_C_VERSION__ + CL_VERSION_3_1;
    printf("%zu %td\n", sizeof *p, generic_pointer - p);
}
