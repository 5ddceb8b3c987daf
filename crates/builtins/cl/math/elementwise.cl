// The math functions that LLVM has for whole vectors. They are not split, so that a kernel written with wide
// vectors keeps them.
#include "overloads.h"

#define OF_ONE(T, N, name, operation) \
    OVERLOAD T##N name(T##N x) { return __builtin_elementwise_##operation(x); }
#define OF_TWO(T, N, name, operation) \
    OVERLOAD T##N name(T##N x, T##N y) { return __builtin_elementwise_##operation(x, y); }
#define FMA(T, N) \
    OVERLOAD T##N fma(T##N a, T##N b, T##N c) { return __builtin_elementwise_fma(a, b, c); }
#define MAD(T, N) \
    OVERLOAD T##N mad(T##N a, T##N b, T##N c) { return a * b + c; }
#define WITH_SCALAR(T, name) SPLAT2(T, name, T)

EACH_FLOAT(EACH_WIDTH, OF_ONE, fabs, abs)
EACH_FLOAT(EACH_WIDTH, OF_ONE, sqrt, sqrt)
EACH_FLOAT(EACH_WIDTH, OF_ONE, ceil, ceil)
EACH_FLOAT(EACH_WIDTH, OF_ONE, floor, floor)
EACH_FLOAT(EACH_WIDTH, OF_ONE, trunc, trunc)
EACH_FLOAT(EACH_WIDTH, OF_ONE, rint, roundeven)
EACH_FLOAT(EACH_WIDTH, OF_TWO, copysign, copysign)
EACH_FLOAT(EACH_WIDTH, OF_TWO, fmax, maxnum)
EACH_FLOAT(EACH_WIDTH, OF_TWO, fmin, minnum)
EACH_FLOAT(WITH_SCALAR, fmax)
EACH_FLOAT(WITH_SCALAR, fmin)
EACH_WIDTH(float, FMA)
EACH_WIDTH(double, FMA)

EACH_WIDTH(half, MAD)
#pragma OPENCL FP_CONTRACT ON
EACH_WIDTH(float, MAD)
EACH_WIDTH(double, MAD)
