// Where items run one at a time, an item's own loop fills the vectors.
// run: global=3 local=1 x=float[240]:(i) n=long:77 => x=(i < 3 * n ? i * i : i)
// applies: inner-loops
// summary: width 1
// has: fmul <8 x float>
kernel void k(global float *x, long n) {
    global float *row = x + get_group_id(0) * n;
    for (long i = 0; i < n; i++) row[i] *= row[i];
}
