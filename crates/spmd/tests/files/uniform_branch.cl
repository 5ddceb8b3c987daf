// A uniform branch stays a branch, and needs no mask.
// run: global=8 local=8 x=int[8]:(i) enabled=int:5 => x=(5)
// run: global=8 local=8 x=int[8]:(i) enabled=int:0 => x=(i)
// has: store <8 x i32>
// lacks: x i1>
kernel void k(global int *x, int enabled) {
    if (enabled) x[get_local_id(0)] = enabled;
}
