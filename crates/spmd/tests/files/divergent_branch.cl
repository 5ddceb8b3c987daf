// A divergent branch runs under a mask, and is skipped when no lane takes it, since it loads a uniform address.
// run: global=128 local=16 x=int[128]:(i < 40 ? i : i % 3 - 1) flag=int[1]:[77] => x=(x[i] < 0 ? 77 : x[i])
// target: avx512
// has: llvm.masked.store.v16i32
// has: bitcast <16 x i1>
// has: load i32
kernel void k(global int *x, global const int *flag) {
    size_t i = get_group_id(0) * 16 + get_local_id(0);
    if (x[i] < 0) x[i] = *flag;
}
