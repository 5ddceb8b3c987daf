// With no bound on the buffer, the code checks that a uint index has not wrapped.
// run: global=131 x=uint[140]:(i * 3) y=uint[131] shift=uint:9
//      => y=((x[i + 9] * x[i + 9] ^ i) * x[i + 9] * x[i + 9])
// target: avx512
// settings: BULKHEAD_DISABLE=small-buffers,narrow-ids,known-range
// applies: checked-strides
// summary: checked strides: 1
// has: llvm.masked.load.v16i32
// has: llvm.masked.gather.v16i32
kernel void k(global const uint *x, global uint *y, uint shift) {
    uint low = get_global_id(0);
    uint value = x[low + shift]; // expect: checked stride
    y[get_global_id(0)] = (value * value ^ low) * (value * value);
}
