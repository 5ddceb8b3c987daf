// Lanes along y would each sit out hundreds of millions of rounds if this loop's counters were kept in step.
// run: global=1,64 from=int[64]:(i % 2 * 2000000000) y=int[64] => y=(2 * from[i] / 4 + 1)
// lacks: vector.reduce.umin
kernel void k(global const int *from, global int *y) {
    int x = get_global_id(0), row = get_global_id(1), sum = 0;
    for (int i = max(x, from[row]); i < from[row] + 2; i++) sum += i / 4 + (i & 1) * y[row] + (i & 1);
    y[row] = sum;
}
