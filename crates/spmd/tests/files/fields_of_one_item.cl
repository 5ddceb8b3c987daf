// At width 1, like operations on a struct's fields become one.
// run: global=9 x=int[72]:(i) y=int[72]:(1) => y=(3 * i + 1)
// settings: BULKHEAD_WIDTH=1
// applies: inner-vectors
// has: load <8 x i32>
typedef struct { int a, b, c, d, e, f, g, h; } Counts;
#define ADD(field) to->field += 3 * from.field;
kernel void k(global const Counts *x, global Counts *y) {
    Counts from = x[get_global_id(0)];
    global Counts *to = y + get_global_id(0);
    ADD(a) ADD(b) ADD(c) ADD(d) ADD(e) ADD(f) ADD(g) ADD(h)
}
