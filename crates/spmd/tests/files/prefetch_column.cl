// A loop that goes down a column prefetches, though the length of a row is an argument.
// run: global=131 x=float[131 * 9]:(i) sums=float[131] columns=long:131 rows=long:9
//      => sums=(sum(j, rows, j * columns + i))
// applies: prefetch
// has: @llvm.prefetch
kernel void k(global const float *x, global float *sums, long columns, long rows) {
    long column = get_global_id(0);
    float sum = 0;
    for (long row = 0; row < rows; row++) sum += x[row * columns + column];
    sums[column] = sum;
}
