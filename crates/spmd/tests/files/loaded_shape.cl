// An index that is taken apart by a shape from memory is most likely contiguous, except at the ends of rows.
// run: global=60 x=int[100]:(i) y=int[60] s=long[3]:[12,1,20] => y=(i / 12 * 20 + i % 12)
// run: global=60 x=int[100]:(i) y=int[60] s=long[3]:[12,5,1] => y=(i % 12 * 5 + i / 12)
// applies: checked-strides
kernel void k(global const int *x, global int *y, global const long *s) {
    long i = get_global_id(0), row = i / s[0];
    y[i] = x[(i - row * s[0]) * s[1] + row * s[2]]; // expect: checked stride
}
