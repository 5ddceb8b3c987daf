// load has: freeze <2 x i32>
// load has: sub i32 0,
kernel void k(global int *p, global uint2 *q) {
    p[0] = p[1] / 3;
    p[2] = p[3] / p[4];
    q[0] %= q[1];
}
