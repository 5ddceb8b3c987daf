// arguments: -cl-std=CL2.0
// load has: @__bh_globals = external addrspace(1) global [16 x i8]
// load has: @__bh_globals, i64 8)
global char first = 1;
global long second = 2;
kernel void k(global long *p) { *p = second; }
