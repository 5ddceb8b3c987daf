// isa: sse42
// normalise has: fmul float
// normalise lacks: llvm.fm
kernel void k(global float *p) { p[0] = p[1] * p[2] + p[3]; }
