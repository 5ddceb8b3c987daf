// A uint index cannot wrap between two accesses to a small buffer.
// run: global=131 x=uint[140]:(i * 3) y=uint[131] shift=uint:9
//      => y=((x[i + 9] * x[i + 9] ^ i) * x[i + 9] * x[i + 9])
// applies: small-buffers
// has: load <8 x i32>
// lacks: gather
kernel void k(global const uint *x, global uint *y, uint shift) {
    uint low = get_global_id(0);
    uint value = x[low + shift]; // expect: contiguous load
    y[get_global_id(0)] = (value * value ^ low) * (value * value);
}
