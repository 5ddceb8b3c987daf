// The lanes' copies of a private array are interleaved, so a uniform index is one vector access.
// run: global=8 local=8 x=int[8] write=long:93 read=long:93 => x=(i)
// applies: interleave-private
// has: load <8 x i32>
// lacks: gather
// lacks: alloca
kernel void k(global int *x, long write, long read) {
    int array[100], i = get_local_id(0);
    array[write] = i;
    x[i] = array[read];
}
