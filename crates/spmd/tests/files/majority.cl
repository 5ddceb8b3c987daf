// On AVX-512, the majority of three words is one instruction.
// run: global=16 as=int[16]:(0xf0 * i) bs=int[16]:(0xcc << i) cs=int[16]:(~0xaa * i)
//      => as=(as[i] & (bs[i] | cs[i]) | bs[i] & cs[i])
// target: avx512
// applies: ternary-logic
// count 1: @llvm.x86.avx512.pternlog.d.512
// has: i32 232)
// lacks: = and <16 x i32>
kernel void k(global int *as, global const int *bs, global const int *cs) {
    size_t id = get_global_id(0);
    int a = as[id], b = bs[id], c = cs[id];
    as[id] = (a & b) ^ (a & c) ^ (b & c);
}
