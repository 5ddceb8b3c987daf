// What no kernel reaches may be undefined, and what this kernel does not reach is not loaded.
// load has: @needed.cl
// load lacks: other
// load lacks: !dbg
int missing(void);
int unused(void) { return missing(); }
inline int needed(void) { return 1; }
int for_the_other(void) { return 2; }
kernel void other(global int *p) { *p = for_the_other(); }
kernel void k(global int *p) { *p = needed(); }
