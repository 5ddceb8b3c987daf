// Groups of one work-item share a vector, and each has local memory of its own.
// run: global=21 local=1 offset=5 x=int[84]:(i) y=int[21] => y=(4 * i + 3 - i % 4 + 100 * 21)
// run: global=5,4 local=1,1 x=int[84]:(i) y=int[21] => y=(i < 20 ? 4 * i + 3 - i % 4 + 100 * 5 : 0)
// run: global=1 local=1 x=int[84]:(i) y=int[21] => y=(i ? 0 : 103)
// applies: across-groups
kernel void k(global const int *x, global int *y) {
    local int row[4], count;
    int group = get_group_id(1) * get_num_groups(0) + get_group_id(0);
    count = get_num_groups(0) + get_local_id(0);
    for (int n = 0; n < 4; n++) row[n] = x[4 * group + n];
    barrier(CLK_LOCAL_MEM_FENCE);
    y[group] = row[3 - group % 4] + 100 * count;
}
