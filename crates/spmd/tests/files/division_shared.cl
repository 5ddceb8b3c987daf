// A divisor that all lanes share is inverted once.
// run: global=131 x=uint[131]:(-1 - i * 32749) n=uint:641 => x=(x[i] % n)
// run: global=131 x=uint[131]:(-1 - i) n=uint:-40 => x=(x[i] % n)
// target: avx512
// applies: float-division
// has: fdiv double
// has: fmul <16 x double>
// lacks: fdiv <
kernel void k(global uint *x, uint n) {
    x[get_global_id(0)] %= n;
}
