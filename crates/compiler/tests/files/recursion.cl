// rejected: recursion is not allowed in OpenCL: odd -> even -> odd
int even(int n);
int odd(int n) { return n ? even(n - 1) : 0; }
int even(int n) { return n ? odd(n - 1) : 1; }
kernel void k(global int *p) { *p = odd(*p); }
