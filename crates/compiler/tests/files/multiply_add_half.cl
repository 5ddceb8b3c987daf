// emit lacks: __truncdfhf2
// normalise lacks: llvm.fm
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global half *p, global half4 *v) {
    p[0] = p[1] * p[2] + p[3];
    v[0] = mad(v[1], v[2], v[3]);
}
