// The sum that an idle lane would overflow is widened and stored, and is no address.
// run: global=64 out=long[64] lowest=int:(-1 << 31) first=int:3 => out=(i < first ? 0 : 2 * (i - first) + lowest)
kernel void k(global long *out, int lowest, int first) {
    int g = get_global_id(0);
    if (g >= first) out[g] = 2 * (g - first) + lowest;
}
