// Beside terms that a loop over the other dimensions makes, a stride from memory is still tested for 1.
// run: global=40 x=int[120]:(i) y=int[40] s=long[4]:[1,40,0,0] rank=int:1 => y=(i)
// run: global=40 x=int[120]:(i) y=int[40] s=long[4]:[3,40,0,0] rank=int:1 => y=(3 * i)
// run: global=40 x=int[120]:(i) y=int[40] s=long[4]:[1,8,20,5] rank=int:2 => y=(i / 5 + i % 5 * 20)
// target: avx512
// applies: checked-strides
kernel void k(global const int *x, global int *y, global const long *s, int rank) {
    long i = get_global_id(0), at = 0;
    for (int d = rank - 1; d > 0; d--) {
        at += i % s[2 * d + 1] * s[2 * d];
        i /= s[2 * d + 1];
    }
    y[get_global_id(0)] = x[at + i * s[0]]; // expect: checked stride
}
