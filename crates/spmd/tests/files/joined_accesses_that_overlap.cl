// An item's joined accesses keep their order with those that may overlap them. Each item has five words.
// run: global=25 v=uint[110]:(i) shift=uint:0 => v=(i >= 100 ? i : i % 5 == 0 ? i + 1000 : i % 5 == 1 ? i
//      : i % 5 == 2 ? 7 * (i - 2) : i % 5 == 3 ? 8 * (i - 3) + 1 : i - 3)
// run: global=25 v=uint[110]:(i) shift=uint:1 => v=(i >= 100 || i % 5 == 0 ? i : i % 5 == 1 ? i + 1000
//      : i % 5 == 3 ? 8 * (i - 3) + 1001 : 7 * (i - i % 5))
// run: global=25 v=uint[110]:(i) shift=uint:2 => v=(i >= 100 || i % 5 < 2 ? i
//      : i % 5 == 2 ? 7 * (i - 2) + 1000 : 8 * (i - i % 5) + 1001)
// settings: BULKHEAD_WIDTH=8
// applies: join-neighbours
kernel void k(global uint *v, uint shift) {
    size_t id = get_global_id(0);
    if (id >= 20) return;
    global uint *own = v + 5 * id, *other = own + shift;
    uint first = own[0];
    own[2] = first * 7;
    other[0] += 1000;
    uint second = own[1], third = own[2];
    own[3] = second + third;
    own[4] = other[1];
}
