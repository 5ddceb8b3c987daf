// Vectors of words and of longs are taken apart and put together in the right order.
// run: global=19 x=int[152]:(i) y=long[76] => y=(i % 4 == 0 ? 2 * i + 7 : i % 4 == 1 ? (2 * i - 2) * (2 * i + 1) : i % 4 == 2 ? 2 * i - 3 : 1)
// applies: transposes
kernel void k(global const int8 *x, global long4 *y) {
    int8 v = x[get_global_id(0)];
    y[get_global_id(0)] = (long4)(v.s7, v.s0 * v.s3, v.s1 | (v.s2 & v.s4 & v.s5) >> 12, v.s6 > 0);
}
