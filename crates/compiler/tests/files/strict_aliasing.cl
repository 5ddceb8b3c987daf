// arguments: -cl-strict-aliasing -Werror
// load has: !tbaa
kernel void k(global float *p) { *p = 1; }
