// Once its loop is unrolled, the array needs no memory.
// run: global=11 x=int[352]:(i) y=int[11] => y=(sum(j, 32, (j + 1) * ((32 * i + 31 - j) / (j + 1) + 5)))
// applies: register-arrays
kernel void k(global const int *x, global int *y) {
    int own[32], sum = 0;
    for (int n = 0; n < 32; n++) own[n] = add_sat(x[32 * get_global_id(0) + n] / (32 - n), 5);
    for (int n = 0; n < 32; n++) sum += (n + 1) * own[31 - n];
    y[get_global_id(0)] = sum;
}
