// Before AVX-512, a store to every third element is one for each lane.
// run: global=8 local=8 a=int[24]:(-1) => a=(i % 3 ? -1 : i / 3)
// count 8: store i32
// lacks: llvm.masked
kernel void k(global int *a) {
    size_t id = get_local_id(0);
    a[3 * id] = id;
}
