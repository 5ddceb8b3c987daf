// Before AVX-512, a store to local memory under a mask is a load, a blend and a plain store.
// run: global=8 local=8 a=local[32] flags=int[8]:[1,0,-2,3,4,0,0,9] => flags=[9,-1,-1,4,3,-1,-1,1]
// applies: blended-stores
// has: load volatile <8 x i32>
// lacks: llvm.masked
kernel void k(local int *a, global int *flags) {
    size_t id = get_local_id(0);
    a[id] = -1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (flags[id] > 0) a[id] = flags[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    flags[id] = a[7 - id];
}
