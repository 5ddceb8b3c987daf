// One vector at the end does not make a kernel that works on a private array one of whole vectors.
// run: global=131 a=uint[131 * 8]:(i) n=long:11 => a=(fold(j, i % 8 < 3 ? 2 : 1, s, i, s * s + 1))
// summary: width 8
kernel void k(global uint8 *a, long n) {
    uint array[64] __attribute__((aligned(32)));
    *(uint8 *)array = a[get_global_id(0)];
    for (long j = 0; j < n; j++) array[j & 7] = array[j & 7] * array[j & 7] + 1;
    a[get_global_id(0)] = *(uint8 *)array;
}
