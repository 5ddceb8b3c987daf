// A function that stays a call holds a big struct, and lends its address to another. Only some items call it.
// run: widths=1 global=3 out=uint[3] at=uint:8000000 again=uint:8000000
//      => out=(i == 1 ? 0 : fold(j, 1500, s, i, uint(s * 3 + (s >> 5))) + 7)
// options: -g -cl-opt-disable
// cpu only: a GPU has less private memory
#define TEN(a) a a a a a a a a a a
#define FIFTEEN(a) TEN(a) a a a a a
typedef struct { uint bias, words[1 << 23]; } Pile;
uint look(const Pile *pile, uint at) {
    return pile->words[at] + pile->bias;
}
uint fill(uint x, uint at, uint again) {
    Pile pile;
    FIFTEEN(TEN(TEN(x = x * 3 + (x >> 5);)))
    pile.bias = 7;
    pile.words[at] = x;
    return look(&pile, again);
}
kernel void k(global uint *out, uint at, uint again) {
    uint id = get_global_id(0);
    if (id != 1) out[id] = at ? fill(id, at, again) : fill(again, id, id);
}
