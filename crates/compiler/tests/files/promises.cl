// A buffer may be the application's memory, at any address, and at a barrier other work-items write to it.
// normalise has: @__bh_kernel(ptr addrspace(1) align 8 %p)
// load lacks: noinline
// load lacks: noundef
// load lacks: memory(none)
// load lacks: !tbaa
__attribute__((noinline, const)) int wait(void) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    return 0;
}
kernel void k(global float8 *restrict p) { p[0] = p[wait()]; }
