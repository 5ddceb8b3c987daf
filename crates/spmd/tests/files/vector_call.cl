// A function that is too big to inline at every call takes a mask.
// run: widths=2,16 global=35 x=uint[35]:(i)
//      => x=(fold(call, 1 + (i % 3 != 0) * 7, s, i, fold(j, 400, t, s, uint(t * 3 + (t >> 5)))))
// applies: vector-calls
#define FOUR(a) a a a a
#define TEN(a) a a a a a a a a a a
uint mix_up(uint x) {
    FOUR(TEN(TEN(x = x * 3 + (x >> 5);)))
    return x;
}
kernel void k(global uint *x) {
    uint own = mix_up(x[get_global_id(0)]);
    if (get_global_id(0) % 3) own = mix_up(mix_up(mix_up(mix_up(mix_up(mix_up(mix_up(own)))))));
    x[get_global_id(0)] = own;
}
