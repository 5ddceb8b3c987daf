// The counters of a window that is clipped at the borders stay in step.
// run: global=45 x=int[45]:(i * i) y=int[45] r=int:3 => y=(sum(j, 7, i + j >= 3 && i + j < 48 ? (j - 3) * x[i + j - 3] : 0))
// run: global=5 x=int[45]:(i * i) y=int[45] r=int:20 => y=(i < 5 ? sum(j, 5, (j - i) * x[j]) : 0)
// applies: clipped-loops
// lacks: gather
kernel void k(global const int *x, global int *y, int r) {
    int i = get_global_id(0), n = get_global_size(0), sum = 0;
    for (int a = max(-r, -i); a <= min(r, n - 1 - i); a++) sum += a * x[i + a];
    y[i] = sum;
}
