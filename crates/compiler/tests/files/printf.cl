// normalise has: call i32 @__bh_printf(
// normalise has: store <3 x i8>
// normalise lacks: call i32 (ptr addrspace(2), ...)
kernel void k(global float *p) { printf("%f %s %v3hhd\n", *p, "text", (char3)(1)); }
