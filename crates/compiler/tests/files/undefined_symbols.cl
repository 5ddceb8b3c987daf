// rejected: undefined function 'missing(int)', used by 'k'
// rejected: undefined variable 'table'
__attribute__((overloadable)) int missing(int);
extern constant int table[];
kernel void k(global int *p) { *p = missing(table[*p]); }
