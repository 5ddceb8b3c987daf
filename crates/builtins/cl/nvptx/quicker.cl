// Functions for which the GPU has a shorter way than the common source.
#include "target.h"

// What they make of NaN is undefined.
#define EXTREMES(T, N)                                                               \
    OVERLOAD T##N min(T##N x, T##N y) { return __builtin_elementwise_minnum(x, y); } \
    OVERLOAD T##N max(T##N x, T##N y) { return __builtin_elementwise_maxnum(x, y); }
EACH_WIDTH(float, EXTREMES)

OVERLOAD ulong mul_hi(ulong x, ulong y) { return (unsigned _BitInt(128))x * y >> 64; }

// The hardware's conversions saturate, and make 0 of NaN.
uint truncated(float x) NVVM("f2ui.rz");
uint rounded(float x) NVVM("f2ui.rn");
#define SATURATED(mode, convert)                                                    \
    OVERLOAD uchar convert_uchar##mode(float x) { return min(convert(x), 255u); }   \
    OVERLOAD uchar4 convert_uchar4##mode(float4 x) {                                \
        uint4 words = {convert(x.x), convert(x.y), convert(x.z), convert(x.w)};     \
        return convert_uchar4(min(words, 255u));                                    \
    }
SATURATED(_sat, truncated)
SATURATED(_sat_rte, rounded)
