// `cl_intel_bfloat16_conversions`. A bfloat16 is the high half of a float.
#include "overloads.h"

// Rounds to even. A NaN gets a bit that survives.
#define CONVERSIONS(T, N)                                                    \
    OVERLOAD ushort##N intel_convert_bfloat16##N##_as_ushort##N(T##N x) {    \
        uint##N bits = AS(uint##N, x);                                       \
        uint##N rounded = bits + 0x7fff + (bits >> 16 & 1);                  \
        bits = (bits & 0x7fffffff) > 0x7f800000 ? bits | 0x400000 : rounded; \
        return CAST(ushort, N, bits >> 16);                                  \
    }                                                                        \
    OVERLOAD T##N intel_convert_as_bfloat16##N##_float##N(ushort##N x) { return AS(T##N, CAST(uint, N, x) << 16); }
EACH_WIDTH(float, CONVERSIONS)
