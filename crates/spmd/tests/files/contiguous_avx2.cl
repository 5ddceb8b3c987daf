// Consecutive accesses become vector ones, uniform work stays scalar, and the tail runs under a mask.
// run: global=131 x=float[140]:(i) y=float[140]:(-1) a=float:3 => y=(i < 131 ? 9 * i : -1)
// run: global=3 offset=6 x=float[12]:(i) y=float[12] a=float:2 => y=[0,0,0,0,0,0,24,28,32,0,0,0]
// applies: vectorise, ignore-groups, narrow-ids, simplify
// summary: width 8 (256 of 256 bits) along x
// has: load <8 x float>
// has: store <8 x float>
// has: fmul float
// has: llvm.masked.load.v8f32
// lacks: gather
kernel void k(global const float *x, global float *y, float a) {
    size_t i = get_global_id(0);
    y[i] = x[i] * (a * a); // expect: contiguous load, contiguous store
}
