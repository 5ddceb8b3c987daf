// Items that each write their way along a row run as scalar code, several in step.
// run: global=131 a=float[131 * 7]:(i) n=long:7 => a=(sum(j, i % n + 1, i - j))
// applies: parts
// summary: width 1 (32 of 256 bits) along x, 4 in step
kernel void k(global float *a, long n) {
    global float *row = a + get_global_id(0) * n;
    float sum = 0;
    for (long j = 0; j < n; j++) row[j] = sum += row[j];
}
