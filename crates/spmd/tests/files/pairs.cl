// A stride of two elements is one wide load and a shuffle.
// run: global=64 local=64 x=float[127]:(i) y=float[64] => y=(2 * i)
// target: avx512
// applies: windows
// has: llvm.masked.load.v32f32
// lacks: gather
kernel void k(global const float *x, global float *y) {
    size_t i = get_local_id(0);
    y[i] = x[2 * i]; // expect: strided load
}
