// Addresses that depend on data take 32-bit indices while the buffers are small.
// run: global=131 x=int[131]:(i * i) to=int[131]:(130 - i) from=int[131]:(i * 37 % 131) out=int[131]
//      => out=(x[from[130 - i]] * 3 + 1)
// target: avx512
// applies: narrow-indices
kernel void k(global const int *x, global const int *to, global const int *from, global int *out) {
    size_t i = get_global_id(0);
    int value = x[from[i]];     // expect: gather
    out[to[i]] = value * 3 + 1; // expect: scatter
}
