// Products are fused across statements, and divisions share reciprocals. No freedom is left to the optimiser.
// arguments: -cl-fast-relaxed-math
// normalise has: @llvm.fma.f32
// normalise has: fdiv float 1.0
// normalise has: 0x3FD5555560000000
// normalise lacks: nnan
// normalise lacks: fast float
// normalise lacks: nofpclass
kernel void k(global float *v, float scale) {
    int i = get_global_id(0);
    float product = v[i] * v[i + 1];
    v[i] = (v[i + 2] - product) / 3 / scale;
}
