// arguments: -cl-std=CL2.0
// entry: initialiser
// load has: constant ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @__bh_globals, i64 8)
// load has: constant i64 2
global char zero = 0;
global long number = 2;
global long *global address = &number;
