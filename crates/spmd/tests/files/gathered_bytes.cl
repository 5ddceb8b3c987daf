// Bytes, shorts and three bytes come out of their words at every alignment.
// run: global=37 x=uchar[120]:(i) y=int[37] => y=(i * 7 % 37 * 3 + 1000 * (i * 5 % 37 * 6 + 3) + 257 * (i * 3 % 37) + 256)
// settings: BULKHEAD_WIDTH=8
// applies: word-gathers
kernel void k(global const uchar *x, global int *y) {
    int i = get_global_id(0);
    uchar3 three = vload3(i * 5 % 37, x);
    y[i] = x[i * 7 % 37 * 3] + 1000 * (three.x * three.z - three.y * three.y + 1 + three.y + three.z) + as_ushort(vload2(0, x + i * 3 % 37));
}
