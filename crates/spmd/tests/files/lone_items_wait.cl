// Groups of one work-item that wait for the one before them stay out of vectors.
// run: global=40 local=1 turn=int[2] => turn=[40,780]
// fixed width: 1
// cpu only: a GPU need not start its groups in order
kernel void k(volatile global int *turn) {
    int group = get_group_id(0);
    while (turn[0] != group) barrier(CLK_GLOBAL_MEM_FENCE); // expect: width 1
    turn[1] += group;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_inc(turn);
}
