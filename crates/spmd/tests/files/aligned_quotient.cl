// Sixteen aligned ids share id / 16, and id % 16 is consecutive.
// run: global=128 local=64 x=float[16]:(i + 2) y=float[128] => y=(x[i % 64 / 16] * x[i % 16])
// target: avx512
// applies: known-range
// has: load float
// has: load <16 x float>
// lacks: gather
kernel void k(global const float *x, global float *y) {
    size_t i = get_local_id(0);
    y[get_global_id(0)] = x[i / 16] * x[i % 16];
}
