// A counter that starts at the item's id and goes around a barrier keeps its stride.
// run: global=48 local=24 x=int[120]:(i * i) out=int[48] rounds=int:5
//      => out=(sum(j, rounds, x[24 * j + 23 - i % 24]))
// applies: split-counters
// lacks: gather
kernel void k(global const int *x, global int *out, int rounds) {
    local int tile[24];
    int id = get_local_id(0), sum = 0;
    for (int round = 0, at = id; round < rounds; round++, at += 24) {
        tile[id] = x[at]; // expect: contiguous load
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[23 - id];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sum;
}
