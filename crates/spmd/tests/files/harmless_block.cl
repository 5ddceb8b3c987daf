// A short block that cannot trap runs without a test for an empty mask.
// run: global=131 x=int[131]:(i > 60 && i % 5 == 0) y=int[131]:(i)
//      => y=(x[i] ? ((i * i + 3) * i ^ 5) * i + (i >> 2) : i)
// applies: idle-blocks
kernel void k(global const int *x, global int *y) {
    size_t i = get_global_id(0);
    int v = y[i];
    if (x[i]) v = ((v * v + 3) * v ^ 5) * v + (v >> 2);
    y[i] = v;
}
