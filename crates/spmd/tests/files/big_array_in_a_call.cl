// An array of 32 MiB is not on the stack, even in a function that stays a call in unoptimised code.
// run: widths=1 global=1 out=uint[3] => out=[1,0,0]
// options: -g -cl-opt-disable
// cpu only: a GPU has less private memory
#define TEN(a) a a a a a a a a a a
#define FIFTEEN(a) TEN(a) a a a a a
uint f(uint x) {
    uint t[1 << 23];
    t[x & 7] = x;
    FIFTEEN(TEN(TEN(x = x * 3 + (x >> 5);)))
    t[8 + (x & 7)] = x;
    return t[8 + (x & 7)] != t[8 + (x * 9 & 7)];
}
kernel void k(global uint *out) {
    out[0] = 1 + f(out[1]) + f(out[2]);
}
