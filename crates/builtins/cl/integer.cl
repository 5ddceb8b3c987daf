// Integer functions. Arithmetic that may overflow is done on unsigned types, where it wraps.
#include "integer_limits.h"

#define WRAPPING(T, N, x) AS(UNSIGNED(T, N), (T##N)(x))
#define WRAPPED(T, N, x) AS(T##N, (UNSIGNED(T, N))(x))

#define FOR_ALL(T, N)                                                                            \
    OVERLOAD T##N min(T##N x, T##N y) { return __builtin_elementwise_min(x, y); }                \
    OVERLOAD T##N max(T##N x, T##N y) { return __builtin_elementwise_max(x, y); }                \
    OVERLOAD T##N clamp(T##N x, T##N low, T##N high) {                                           \
        return __builtin_elementwise_min(__builtin_elementwise_max(x, low), high);               \
    }                                                                                            \
    OVERLOAD UNSIGNED(T, N) abs_diff(T##N x, T##N y) {                                           \
        return WRAPPING(T, N, max(x, y)) - WRAPPING(T, N, min(x, y));                            \
    }                                                                                            \
    OVERLOAD T##N add_sat(T##N x, T##N y) { return __builtin_elementwise_add_sat(x, y); }        \
    OVERLOAD T##N sub_sat(T##N x, T##N y) { return __builtin_elementwise_sub_sat(x, y); }        \
    OVERLOAD T##N hadd(T##N x, T##N y) { return (x & y) + ((x ^ y) >> 1); }                      \
    OVERLOAD T##N rhadd(T##N x, T##N y) { return (x | y) - ((x ^ y) >> 1); }                     \
    OVERLOAD T##N clz(T##N x) { return __builtin_elementwise_clzg(x, (T##N)BITS(T)); }           \
    OVERLOAD T##N ctz(T##N x) { return __builtin_elementwise_ctzg(x, (T##N)BITS(T)); }           \
    OVERLOAD T##N popcount(T##N x) { return __builtin_elementwise_popcount(x); }                 \
    OVERLOAD T##N rotate(T##N x, T##N count) { return __builtin_elementwise_fshl(x, x, count); } \
    OVERLOAD T##N mad_hi(T##N x, T##N y, T##N z) {                                               \
        return WRAPPED(T, N, WRAPPING(T, N, mul_hi(x, y)) + WRAPPING(T, N, z));                  \
    }
EACH_INTEGER(EACH_WIDTH, FOR_ALL)

#define SCALAR_BOUNDS(T, N) \
    SPLAT2_AT(T, N, min, T) \
    SPLAT2_AT(T, N, max, T) \
    OVERLOAD T##N clamp(T##N x, T low, T high) { return clamp(x, (T##N)low, (T##N)high); }
EACH_INTEGER(EACH_VECTOR, SCALAR_BOUNDS)

#define MAGNITUDE(T, N)                                                                   \
    OVERLOAD u##T##N abs(T##N x) { return WRAPPING(T, N, __builtin_elementwise_abs(x)); } \
    OVERLOAD u##T##N abs(u##T##N x) { return x; }
EACH_SIGNED(EACH_WIDTH, MAGNITUDE)

#define THROUGH_WIDER(T, N, Wide)                                                                       \
    OVERLOAD T##N mul_hi(T##N x, T##N y) {                                                              \
        return CAST(T, N, (CAST(Wide, N, x) * CAST(Wide, N, y)) >> BITS(T));                            \
    }                                                                                                   \
    OVERLOAD T##N mad_sat(T##N x, T##N y, T##N z) {                                                     \
        return convert_##T##N##_sat((Wide##N)(CAST(Wide, N, x) * CAST(Wide, N, y) + CAST(Wide, N, z))); \
    }
EACH_WIDTH(char, THROUGH_WIDER, short)
EACH_WIDTH(uchar, THROUGH_WIDER, ushort)
EACH_WIDTH(short, THROUGH_WIDER, int)
EACH_WIDTH(ushort, THROUGH_WIDER, uint)
EACH_WIDTH(int, THROUGH_WIDER, long)
EACH_WIDTH(uint, THROUGH_WIDER, ulong)

// Vector units have no 128-bit product, so it is put together from four of 64 bits.
OVERLOAD ulong mul_hi(ulong x, ulong y) {
    ulong x0 = (uint)x, x1 = x >> 32, y0 = (uint)y, y1 = y >> 32;
    ulong first = x1 * y0 + (x0 * y0 >> 32);
    ulong second = x0 * y1 + (uint)first;
    return x1 * y1 + (first >> 32) + (second >> 32);
}

OVERLOAD long mul_hi(long x, long y) { return mul_hi((ulong)x, (ulong)y) - (x >> 63 & y) - (y >> 63 & x); }

OVERLOAD ulong mad_sat(ulong x, ulong y, ulong z) {
    ulong low = add_sat(x * y, z);
    return mul_hi(x, y) ? ULONG_MAX : low;
}

OVERLOAD long mad_sat(long x, long y, long z) {
    ulong low = (ulong)x * y + z;
    long high = mul_hi(x, y) + (z >> 63) + (low < (ulong)z);
    return high == (long)low >> 63 ? (long)low : high >> 63 ^ LONG_MAX;
}

SPLIT2(long, mul_hi, long, long)
SPLIT2(ulong, mul_hi, ulong, ulong)
SPLIT3(long, mad_sat, long, long, long)
SPLIT3(ulong, mad_sat, ulong, ulong, ulong)

#define UPSAMPLE(T, N, Wide)                                              \
    OVERLOAD u##Wide##N upsample(u##T##N high, u##T##N low) {             \
        return CAST(u##Wide, N, high) << BITS(T) | CAST(u##Wide, N, low); \
    }                                                                     \
    OVERLOAD Wide##N upsample(T##N high, u##T##N low) {                   \
        return AS(Wide##N, upsample(WRAPPING(T, N, high), low));          \
    }
EACH_WIDTH(char, UPSAMPLE, short)
EACH_WIDTH(short, UPSAMPLE, int)
EACH_WIDTH(int, UPSAMPLE, long)

#define PRODUCTS_OF_24_BITS(T, N)                                                                        \
    OVERLOAD T##N mul24(T##N x, T##N y) { return WRAPPED(T, N, WRAPPING(T, N, x) * WRAPPING(T, N, y)); } \
    OVERLOAD T##N mad24(T##N x, T##N y, T##N z) {                                                        \
        return WRAPPED(T, N, WRAPPING(T, N, x) * WRAPPING(T, N, y) + WRAPPING(T, N, z));                 \
    }
EACH_WIDTH(int, PRODUCTS_OF_24_BITS)
EACH_WIDTH(uint, PRODUCTS_OF_24_BITS)
