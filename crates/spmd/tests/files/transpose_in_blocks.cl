// A transpose runs in blocks, whose sides need not divide the range.
// run: global=70,45 x=int[3150]:(i) y=int[3150] => y=(i % 70 * 45 + i / 70)
// applies: blocks
kernel void k(global const int *x, global int *y) {
    int column = get_global_id(0), row = get_global_id(1);
    y[row * get_global_size(0) + column] = x[column * get_global_size(1) + row];
}
