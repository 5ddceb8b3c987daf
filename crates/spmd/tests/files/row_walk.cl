// Where each item walks its own row, four steps are one short load for each lane, and no gather is left.
// run: global=8 local=8 a=float[88]:(i) y=float[8] n=long:11 => y=(sum(j, n, (i * n + j) * (i * n + j)))
// run: global=8 local=8 a=float[24]:(i) y=float[8] n=long:3 => y=(sum(j, n, (i * n + j) * (i * n + j)))
// applies: row-walks, spaced-accesses
// count 8: load <4 x float>
// lacks: llvm.masked.gather
kernel void k(global const float *a, global float *y, long n) {
    size_t id = get_local_id(0);
    float sum = 0;
    for (long j = 0; j < n; j++) sum += a[id * n + j] * a[id * n + j]; // expect: spaced load
    y[id] = sum;
}
