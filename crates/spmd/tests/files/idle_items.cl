// The loop over items ends where the kernel's own test leaves them nothing to do.
// run: global=256 local=256 a=int[256] n=long:37 => a=(i < n)
// run: global=256 local=256 a=int[256] n=long:0 => a=(0)
// run: global=256 local=256 a=int[256] n=long:-1 => a=(1)
// target: avx512
// applies: bounds
// has: @llvm.umin
kernel void k(global int *a, ulong n) {
    size_t id = get_local_id(0);
    if (id < n) a[id] = 1;
}
