// A block with masked accesses has a second copy, for vectors in which every lane takes the branch.
// run: global=131 x=int[131]:(i < 60 || i % 5 == 0) y=int[131]:(i) z=int[131] => y=(x[i] ? 3 * i : i) z=(x[i] * i)
// applies: unmasked-blocks
kernel void k(global const int *x, global int *y, global int *z) {
    size_t i = get_global_id(0);
    if (x[i]) {
        z[i] = y[i];
        y[i] *= 3;
    }
}
