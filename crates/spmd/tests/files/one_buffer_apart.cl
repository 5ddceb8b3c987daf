// Two arguments are one buffer, and the third keeps its facts, so its sum stays in a register.
// run: global=16 a=int[16]:(i) b=a sums=int[16] n=int:3 => a=(i + 3) sums=(3 * i + 6)
// applies: disjoint-buffers
kernel void k(global int *a, global int *b, global int *sums, int n) {
    int i = get_global_id(0);
    for (int k = 0; k < n; k++) {
        a[i] += 1;
        sums[i] += b[i];
    }
}
