// isa: neon
// emit has: fcmgt
// emit lacks: fmaxnm
kernel void k(global float *p) {
    float x = p[get_global_id(0)];
    p[get_global_id(0)] = x > 1 ? x : 1;
}
