// A group that covers a tile asks for the rows of a later group.
// run: global=128,1024 local=8,8 x=uchar[130 * 1024] pitch=long:130 => x=(i % pitch < 128 ? i / pitch % 8 : 0)
// applies: prefetch
// has: llvm.prefetch
kernel void k(global uchar *x, long pitch) {
    x[get_global_id(1) * pitch + get_global_id(0)] = get_local_id(1);
}
