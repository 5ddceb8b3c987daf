// A kernel that works on whole float8s keeps them, two to a register.
// run: global=16 local=16 x=float[128]:(i) => x=(i * i)
// target: avx512
// applies: whole-vectors
// summary: width 2 (512 of 512 bits)
// has: fmul <16 x float>
// lacks: shufflevector
kernel void k(global float8 *x) {
    size_t i = get_local_id(0);
    x[i] *= x[i];
}
