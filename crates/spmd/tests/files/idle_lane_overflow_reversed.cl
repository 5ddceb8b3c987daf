// The index falls from the greatest int, so the idle lanes in front would lie above it. Here the access is a store.
// run: global=64 out=int[64] highest=int:0x7fffffff bias=long:(60 - 0x7fffffff) => out=(i < 2 || i > 60 ? 0 : 65 - i)
kernel void k(global int *out, int highest, long bias) {
    int g = get_global_id(0);
    if (g >= 5) {
        int key = highest - (g - 5);
        out[key + bias] = g;
    }
}
