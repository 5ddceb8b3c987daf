// Common functions.
#include "overloads.h"

#pragma OPENCL FP_CONTRACT ON

#define FOR_ALL(T, N)                                                                    \
    OVERLOAD T##N min(T##N x, T##N y) { return y < x ? y : x; }                          \
    OVERLOAD T##N max(T##N x, T##N y) { return x < y ? y : x; }                          \
    OVERLOAD T##N clamp(T##N x, T##N low, T##N high) {                                   \
        return __builtin_elementwise_minnum(__builtin_elementwise_maxnum(x, low), high); \
    }                                                                                    \
    OVERLOAD T##N degrees(T##N x) { return x * (T)(180 / M_PI); }                        \
    OVERLOAD T##N radians(T##N x) { return x * (T)(M_PI / 180); }                        \
    OVERLOAD T##N step(T##N edge, T##N x) { return x < edge ? (T##N)0 : (T##N)1; }       \
    OVERLOAD T##N sign(T##N x) {                                                         \
        T##N zero = x == (T)0 ? x : (T##N)0;                                             \
        return x > (T)0 ? (T##N)1 : x < (T)0 ? (T##N)-1 : zero;                          \
    }
EACH_FLOAT(EACH_WIDTH, FOR_ALL)

#define BLENDS(T, N)                                                      \
    OVERLOAD T##N mix(T##N x, T##N y, T##N a) { return x + (y - x) * a; } \
    OVERLOAD T##N smoothstep(T##N from, T##N to, T##N x) {                \
        T##N t = clamp((x - from) / (to - from), (T##N)0, (T##N)1);       \
        return t * t * (3 - 2 * t);                                       \
    }
EACH_WIDTH(float, BLENDS)
EACH_WIDTH(double, BLENDS)

// The difference of two halves may not be a half.
#define THROUGH_FLOAT(T, N, name)                                                         \
    OVERLOAD T##N name(T##N a, T##N b, T##N c) {                                          \
        return CAST(T, N, name(CAST(float, N, a), CAST(float, N, b), CAST(float, N, c))); \
    }
EACH_WIDTH(half, THROUGH_FLOAT, mix)
EACH_WIDTH(half, THROUGH_FLOAT, smoothstep)

#define SCALAR_ARGUMENTS(T, N)                                                             \
    SPLAT2_AT(T, N, min, T)                                                                \
    SPLAT2_AT(T, N, max, T)                                                                \
    OVERLOAD T##N clamp(T##N x, T low, T high) { return clamp(x, (T##N)low, (T##N)high); } \
    OVERLOAD T##N mix(T##N x, T##N y, T a) { return mix(x, y, (T##N)a); }                  \
    OVERLOAD T##N step(T edge, T##N x) { return step((T##N)edge, x); }                     \
    OVERLOAD T##N smoothstep(T from, T to, T##N x) { return smoothstep((T##N)from, (T##N)to, x); }
EACH_FLOAT(EACH_VECTOR, SCALAR_ARGUMENTS)
