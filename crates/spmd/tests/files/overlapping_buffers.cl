// A sum stays in a register only while its buffer overlaps no other.
// run: global=131 sums=int[131]:(i) terms=int[131]:(i) n=int:4 => sums=(5 * i)
// run: global=131 sums=int[131]:(i) terms=sums n=int:4 => sums=(16 * i)
// applies: disjoint-buffers
kernel void k(global int *sums, global const int *terms, int n) {
    size_t i = get_global_id(0);
    for (int j = 0; j < n; j++) sums[i] += terms[i];
}
