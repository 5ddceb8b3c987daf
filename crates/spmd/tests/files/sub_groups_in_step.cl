// Where rows hold whole sub-groups, a vote leaves the choice of width and parts as it is.
// run: global=32,4 local=16,4 x=int[512]:(i % 7) y=int[128] n=int:4 => y=(sum(j, 8, sum(k, 4, x[k * 128 + i / 8 * 8 + j])) + (i ^ 1) % 32)
// options: -cl-std=CL3.0
// cpu only: a GPU's sub-groups are longer
// least width: 8
// applies: parts
kernel void k(global const int *x, global int *y, int n) {
    int column = get_global_id(0), i = get_global_id(1) * 32 + column, sum = 0;
    for (int k = 0; k < n; k++)
        sum += x[k * 128 + i];
    y[i] = sub_group_reduce_add(sum) + sub_group_shuffle_xor(column, 1);
}
