// An id that goes through a private volatile variable keeps its stride.
// run: global=8 local=8 x=float[9] => x=[2,2,2,2,2,2,2,2,0]
// has: store <8 x float>
// lacks: volatile
kernel void k(global float *x) {
    volatile size_t index = get_local_id(0);
    x[index] = 2;
}
