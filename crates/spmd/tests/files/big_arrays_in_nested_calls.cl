// A function that stays a call keeps its big array while another, which it calls, uses one too.
// run: widths=1 global=3 out=uint[3] at=uint:8000000 again=uint:8000000
//      => out=(fold(j, 1500, s, i, uint(s * 3 + (s >> 5))) + 2 * i + 1)
// options: -g -cl-opt-disable
// cpu only: a GPU has less private memory
#define TEN(a) a a a a a a a a a a
#define FIFTEEN(a) TEN(a) a a a a a
uint inner(uint x, uint at, uint again) {
    uint t[1 << 23];
    FIFTEEN(TEN(TEN(x = x * 3 + (x >> 5);)))
    t[at] = x;
    return t[again];
}
uint outer(uint x, uint at, uint again) {
    uint t[1 << 23];
    t[at] = 2 * x + 1;
    uint result = at == again ? inner(x, at, again) : inner(at, x, x);
    return result + t[again];
}
kernel void k(global uint *out, uint at, uint again) {
    uint id = get_global_id(0);
    out[id] = at ? outer(id, at, again) : outer(again, id, id);
}
