// normalise has: call float @_Z3expf.cl
// normalise has: @memcpy.cl
__attribute__((overloadable)) float exp(float x) { return x; }
float memcpy(float x) { return x; }
kernel void k(global float *p) { *p = memcpy(exp(*p)); }
