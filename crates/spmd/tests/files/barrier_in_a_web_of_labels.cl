// The dispatcher's copies of `turns` are poison on some paths across the barrier, which an audit must not hold against them.
// run: global=104 local=104 out=uint[104] => out=(9)
kernel void k(global uint *out) {
    uint turns = 0;
first:
    if (++turns < 7) goto third;
second:
    if (++turns < 7) goto fourth;
third:
    barrier(CLK_LOCAL_MEM_FENCE);
    if (++turns < 7) goto second;
fourth:
    if (++turns < 7) goto first;
    out[get_global_id(0)] = turns;
}
