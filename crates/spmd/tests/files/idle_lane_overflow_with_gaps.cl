// An idle lane's sum would overflow, and the active lanes read every second element.
// run: global=64 out=int[64] a=int[128]:(i + 1) lowest=int:(-1 << 31) bias=long:(1 << 31) => out=(i < 3 ? 0 : 2 * i - 5)
kernel void k(global int *out, global const int *a, int lowest, long bias) {
    int g = get_global_id(0);
    if (g >= 3) {
        int key = g - 3 + lowest;
        out[g] = a[2 * (key + bias)];
    }
}
