// A stride from memory is tested for 1 and 0.
// run: global=37 x=int[111]:(i) y=int[111] s=long[2]:[1,1] => y=(i < 37 ? i : 0)
// run: global=37 x=int[111]:(i + 5) y=int[111] s=long[2]:[0,3] => y=(i % 3 ? 0 : 5)
// run: global=37 x=int[111]:(i) y=int[111] s=long[2]:[3,1] => y=(i < 37 ? 3 * i : 0)
// target: avx512
// applies: checked-strides
kernel void k(global const int *x, global int *y, global const long *s) {
    long i = get_global_id(0);
    y[i * s[1]] = x[i * s[0]]; // expect: checked stride
}
