// The step that `sin` and `cos` share is made once, since equal calls are merged before it is inlined.
// It begins by multiplying by 2 / pi.
// run: global=8 local=8 x=float[8]:[0,1,2,3,4,5,-6,1000000] sines=int[8] cosines=int[8]
//      => sines=[0,841,909,141,-757,-959,279,-350] cosines=[1000,540,-416,-990,-654,284,960,937]
// count 1: splat (float 0x3FE45F3060000000)
kernel void k(global const float *x, global int *sines, global int *cosines) {
    size_t id = get_local_id(0);
    float angle = x[id];
    sines[id] = rint(1000 * sin(angle));
    cosines[id] = rint(1000 * cos(angle));
}
