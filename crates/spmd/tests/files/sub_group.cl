// A sub-group is a vector of 8 on every rung.
// run: global=16 local=16 x=int[16]:(i % 3 == 0) => x=(i < 8 ? 0x49 : 0x92)
// options: -cl-std=CL3.0
// cpu only: a GPU's sub-groups are longer
// least width: 8
// target: sse4.2
// settings: BULKHEAD_RUNG=narrow
// summary: width 8 (
// has: bitcast <8 x i1>
kernel void k(global int *x) {
    x[get_local_id(0)] = sub_group_ballot(x[get_local_id(0)]).x;
}
