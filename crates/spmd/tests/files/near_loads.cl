// A row that is enlarged is read by permuting registers. One that is shrunk fails the test, and is gathered.
// run: global=70 x=int[400]:(i * i) y=int[70] scale=float:1 => y=(i % 5 == 0 ? 0 : x[i / 2])
// run: global=70 x=int[400]:(i * i) y=int[70] scale=float:10 => y=(i % 5 == 0 ? 0 : x[5 * i])
// applies: near-loads
kernel void k(global const int *x, global int *y, float scale) {
    int i = get_global_id(0);
    if (i % 5 != 0) y[i] = x[(int)(i * scale) >> 1]; // expect: near load
}
