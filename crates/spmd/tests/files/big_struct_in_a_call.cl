// A function that is told not to be inlined holds a big struct, and lends its address to another.
// run: widths=1 global=3 out=uint[3] at=uint:8000000 again=uint:8000000 => out=[7,8,9]
// cpu only: a GPU has less private memory
typedef struct { uint bias, words[1 << 23]; } Pile;
__attribute__((noinline)) uint look(const Pile *pile, uint at) {
    return pile->words[at] + pile->bias;
}
__attribute__((noinline)) uint fill(uint x, uint at, uint again) {
    Pile pile;
    pile.bias = 7;
    pile.words[at] = x;
    return look(&pile, again);
}
kernel void k(global uint *out, uint at, uint again) {
    out[get_global_id(0)] = fill(get_global_id(0), at, again);
}
