// Functions for which the GPU has a shorter way than the common source.
#include "target.h"

// What they make of NaN is undefined.
#define EXTREMES(T, N)                                                               \
    OVERLOAD T##N min(T##N x, T##N y) { return __builtin_elementwise_minnum(x, y); } \
    OVERLOAD T##N max(T##N x, T##N y) { return __builtin_elementwise_maxnum(x, y); }
EACH_WIDTH(float, EXTREMES)

OVERLOAD ulong mul_hi(ulong x, ulong y) { return (unsigned _BitInt(128))x * y >> 64; }
