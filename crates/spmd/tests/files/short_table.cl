// A table of twelve words is looked up with a permutation for each register that it fills.
// run: global=8 local=8 a=int[8]:[11,0,5,7,8,2,4,10] => a=[8,3,9,6,5,4,5,5]
// applies: tables
// count 2: @llvm.x86.avx2.permd
constant int table[12] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8};
kernel void k(global int *a) {
    size_t id = get_local_id(0);
    a[id] = table[a[id]]; // expect: table lookup
}
