// Neighbouring groups read neighbouring elements, and the items of a group do not.
// run: global=111,4 local=3,2 offset=7,1 x=int[444]:(i) y=int[444] => y=(3 * i + i % 37 * 3 + i / 37 % 3 + 7)
// applies: across-groups
// summary: across groups
kernel void k(global const int *x, global int *y) {
    int at = ((get_group_id(1) * 2 + get_local_id(1)) * 3 + get_local_id(0)) * 37 + get_group_id(0);
    y[at] = 3 * x[at] + get_global_id(0); // expect: contiguous store
}
