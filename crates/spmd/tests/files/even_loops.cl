// Items that each sum a run of one length leave their loops together.
// run: global=19 x=int[133]:(i) y=int[19] n=int:7 => y=(sum(j, 7, 7 * i + j) * 100 + sum(j, 4, 7 * i + 2 * j))
// run: global=19 x=int[133]:(i) y=int[19] n=int:0 => y=(0)
// applies: even-loops
kernel void k(global const int *x, global int *y, int n) {
    int id = get_global_id(0), begin = id * n, all = 0, even = 0;
    for (int i = begin; i < begin + n; i++) all += x[i];
    for (int i = id * n; i < (id + 1) * n; i += 2) even += x[i];
    y[id] = all * 100 + even;
}
