// Stores to a private array do not keep an item's four bytes from being loaded as one word.
// run: global=131 x=uchar[524]:(i * 7) out=uchar[131] pick=long:2 => out=(x[4 * i + pick])
// target: avx512
// applies: join-neighbours
// lacks: load <64 x i8>
// lacks: @llvm.masked.load.v64i8
// has: @llvm.masked.load.v16i32
kernel void k(global const uchar *x, global uchar *out, long pick) {
    size_t i = get_global_id(0);
    global const uchar *from = x + 4 * i;
    uchar own[4] = {from[0], from[1], from[2], from[3]};
    out[i] = own[pick];
}
