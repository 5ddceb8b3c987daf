// Geometric functions.
#include "overloads.h"

#ifndef ROOT
#define ROOT(x) __builtin_elementwise_sqrt(x)
#define INVERSE_ROOT(x) (1 / __builtin_elementwise_sqrt(x))
#endif

#define EACH_SHORT_VECTOR(T, M, ...) M(T, 2, ##__VA_ARGS__) M(T, 3, ##__VA_ARGS__) M(T, 4, ##__VA_ARGS__)
#define EACH_SHORT_WIDTH(T, M, ...) M(T, , ##__VA_ARGS__) EACH_SHORT_VECTOR(T, M, ##__VA_ARGS__)

// Not fused, so that the product of a vector with itself is zero.
#define CROSS(T)                                                                  \
    OVERLOAD T##3 cross(T##3 p, T##3 q) { return p.yzx * q.zxy - p.zxy * q.yzx; } \
    OVERLOAD T##4 cross(T##4 p, T##4 q) { return (T##4)(cross(p.xyz, q.xyz), 0); }
CROSS(float)
CROSS(double)

#pragma OPENCL FP_CONTRACT ON

#define DOT(T)                                                               \
    OVERLOAD T dot(T p, T q) { return p * q; }                               \
    OVERLOAD T dot(T##2 p, T##2 q) { return p.y * q.y + p.x * q.x; }         \
    OVERLOAD T dot(T##3 p, T##3 q) { return p.z * q.z + dot(p.xy, q.xy); }   \
    OVERLOAD T dot(T##4 p, T##4 q) { return p.w * q.w + dot(p.xyz, q.xyz); } \
    OVERLOAD T length(T p) { return __builtin_elementwise_abs(p); }          \
    OVERLOAD T normalize(T p) { return p > 0 ? 1 : p < 0 ? -1 : p; }
DOT(float)
DOT(double)

// A sum of squares below `tiny` may have lost digits, and an infinite one may have overflowed.
// Scaling the vector by `up` or `down` brings it back into range.
#define NORMS(T, N, tiny, up, down)                                                                \
    OVERLOAD T length(T##N p) {                                                                    \
        T squares = dot(p, p), unscale = 1;                                                        \
        if (__builtin_expect((squares < tiny) | (squares == INFINITY), 0)) {                       \
            p *= squares < tiny ? up : down;                                                       \
            unscale = squares < tiny ? 1 / up : 1 / down;                                          \
            squares = dot(p, p);                                                                   \
        }                                                                                          \
        return ROOT(squares) * unscale;                                                            \
    }                                                                                              \
    OVERLOAD T##N normalize(T##N p) {                                                              \
        T squares = dot(p, p);                                                                     \
        if (__builtin_expect((squares < tiny) | (squares == INFINITY), 0)) {                       \
            p *= squares < tiny ? up : down;                                                       \
            T##N infinite_parts = __builtin_elementwise_copysign(isinf(p) ? (T##N)1 : (T##N)0, p); \
            p = dot(p, p) == INFINITY ? infinite_parts : p;                                        \
            squares = dot(p, p);                                                                   \
            squares = squares == 0 ? 1 : squares;                                                  \
        }                                                                                          \
        return p * INVERSE_ROOT(squares);                                                          \
    }
EACH_SHORT_VECTOR(float, NORMS, 0x1p-100f, 0x1p100f, 0x1p-66f)
EACH_SHORT_VECTOR(double, NORMS, 0x1p-900, 0x1p600, 0x1p-514)

#define DISTANCE(T, N) \
    OVERLOAD T distance(T##N p, T##N q) { return length(p - q); }
EACH_SHORT_WIDTH(float, DISTANCE)
EACH_SHORT_WIDTH(double, DISTANCE)

#define FAST(T, N)                                                                   \
    OVERLOAD T fast_length(T##N p) { return ROOT(dot(p, p)); }                       \
    OVERLOAD T fast_distance(T##N p, T##N q) { return fast_length(p - q); }          \
    OVERLOAD T##N fast_normalize(T##N p) {                                           \
        T squares = dot(p, p), scale = half_rsqrt(squares);                          \
        return p * (squares < FLT_MIN ? 1 : scale);                                  \
    }
EACH_SHORT_WIDTH(float, FAST)

#define HALF_THROUGH_FLOAT(T, N)                                                                   \
    OVERLOAD T dot(T##N p, T##N q) { return dot(CAST(float, N, p), CAST(float, N, q)); }           \
    OVERLOAD T distance(T##N p, T##N q) { return distance(CAST(float, N, p), CAST(float, N, q)); } \
    OVERLOAD T length(T##N p) { return length(CAST(float, N, p)); }                                \
    OVERLOAD T##N normalize(T##N p) { return CAST(T, N, normalize(CAST(float, N, p))); }
EACH_SHORT_WIDTH(half, HALF_THROUGH_FLOAT)

OVERLOAD half3 cross(half3 p, half3 q) { return convert_half3(cross(convert_float3(p), convert_float3(q))); }
OVERLOAD half4 cross(half4 p, half4 q) { return (half4)(cross(p.xyz, q.xyz), 0); }
