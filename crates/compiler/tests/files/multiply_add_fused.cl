// normalise has: @llvm.fma.f32
// normalise lacks: fmuladd
kernel void k(global float *p) { p[0] = p[1] * p[2] + p[3]; }
