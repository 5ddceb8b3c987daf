// The loop ends with any exchange that succeeds on a free lock, and exchanges nothing but what it has read.
// run: global=256 local=64 word=uint[1]:[6] sum=int[1] => sum=[256]
// options: -cl-std=CL3.0
// fixed width: 1
kernel void k(global atomic_uint *word, global int *sum) {
    uint old = atomic_load(word);
    while (!atomic_compare_exchange_weak(word, &old, old | 1) || (old & 1)) {}
    *sum += 1;
    atomic_fetch_and(word, ~1u);
}
