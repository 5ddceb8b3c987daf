// The high words of products are right in even and odd lanes, beside idle ones.
// run: global=21 x=uint[21]:(i * 200000011) y=uint[21] => y=(i % 3 ? x[i] * 1999999999 / 4294967296 + x[i] * (i + 1) / 4294967296 : 0)
// applies: high-products
kernel void k(global const uint *x, global uint *y) {
    uint i = get_global_id(0);
    if (i % 3) y[i] = mul_hi(x[i], 1999999999u) + mul_hi(x[i], i + 1);
}
