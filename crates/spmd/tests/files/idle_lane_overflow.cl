// No active item overflows. Only the items 0 to 4, which skip the sum, would have.
// run: global=64 out=int[64] a=int[64]:(i + 1) lowest=int:(-1 << 31) => out=(max(i - 4, 0))
kernel void k(global int *out, global const int *a, int lowest) {
    int g = get_global_id(0);
    if (g >= 5) {
        int key = g - 5 + lowest;
        out[g] = a[(long)key - lowest];
    }
}
