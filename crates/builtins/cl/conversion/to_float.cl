// Conversions from any type `S` to a floating type `D`.
#include "integer_limits.h"

#define BY_CAST(S, N, D, mode) \
    OVERLOAD D##N convert_##D##N##mode(S##N x) { return CAST(D, N, x); }
#define NEAREST(S, D) EACH_WIDTH(S, BY_CAST, D, ) EACH_WIDTH(S, BY_CAST, D, _rte)
#define EACH_DIRECTION(S, M, D) EACH_WIDTH(S, M, D, _rtz) EACH_WIDTH(S, M, D, _rtp) EACH_WIDTH(S, M, D, _rtn)

#define EXACT(S, D) NEAREST(S, D) EACH_DIRECTION(S, BY_CAST, D)
EXACT(char, half) EXACT(uchar, half) EXACT(half, half)
EXACT(char, float) EXACT(uchar, float) EXACT(short, float) EXACT(ushort, float)
EXACT(half, float) EXACT(float, float)
EXACT(char, double) EXACT(uchar, double) EXACT(short, double) EXACT(ushort, double)
EXACT(int, double) EXACT(uint, double) EACH_FLOAT(EXACT, double)

// A directed rounding starts from the nearest value, and moves to its neighbour if that lies on the wrong
// side of `x`. Neighbours differ by one in their bits.
#define DIRECTED(S, D, mode, is_high, is_low, step)               \
    OVERLOAD D convert_##D##mode(S x) {                           \
        D nearest = x;                                            \
        SIGNED(D, ) bits = AS(SIGNED(D, ), nearest);              \
        __attribute__((unused)) int high = is_high, low = is_low; \
        return AS(D, (SIGNED(D, ))(bits + (step)));               \
    }                                                             \
    EACH_VECTOR(S, SPLIT_CONVERSION, D, mode)
#define INEXACT(S, D, is_high, is_low)                              \
    NEAREST(S, D)                                                   \
    DIRECTED(S, D, _rtz, is_high, is_low, -(bits < 0 ? low : high)) \
    DIRECTED(S, D, _rtp, is_high, is_low, bits < 0 ? -low : low)    \
    DIRECTED(S, D, _rtn, is_high, is_low, bits < 0 ? high : -high)

#define SPLIT_CONVERSION(S, N, D, mode) SPLIT_CONVERSION_##N(S, D, mode)
#define SPLIT_CONVERSION_2(S, D, mode) JOIN(S, 2, D, mode, , )
#define SPLIT_CONVERSION_3(S, D, mode) JOIN(S, 3, D, mode, 2, )
#define SPLIT_CONVERSION_4(S, D, mode) JOIN(S, 4, D, mode, 2, 2)
#define SPLIT_CONVERSION_8(S, D, mode) JOIN(S, 8, D, mode, 4, 4)
#define SPLIT_CONVERSION_16(S, D, mode) JOIN(S, 16, D, mode, 8, 8)
#define JOIN(S, N, D, mode, L, H)                                                         \
    OVERLOAD D##N convert_##D##N##mode(S##N x) {                                          \
        return (D##N)(convert_##D##L##mode(LOW(N, x)), convert_##D##H##mode(HIGH(N, x))); \
    }

#define NARROWING(S, D) INEXACT(S, D, (S)nearest > x, (S)nearest < x)
NARROWING(double, float)
NARROWING(float, half)

// The greatest integers round to a power of two that `S` cannot hold.
#define PAST_END(S, D) (nearest >= (D)GREATEST(S))
#define FROM_INTEGER(S, D) \
    INEXACT(S, D, PAST_END(S, D) | ((S)nearest > x), !PAST_END(S, D) & ((S)nearest < x))
FROM_INTEGER(int, float) FROM_INTEGER(uint, float) FROM_INTEGER(long, float) FROM_INTEGER(ulong, float)
FROM_INTEGER(long, double) FROM_INTEGER(ulong, double)

// Rounding twice is harmless in one direction, and for integers, which overflow a half before they are
// inexact in a float.
#define THROUGH_FLOAT(S, N, D, mode) \
    OVERLOAD D##N convert_##D##N##mode(S##N x) { return convert_##D##N##mode(convert_float##N##mode(x)); }
#define INTEGER_TO_HALF(S)                                                        \
    EACH_WIDTH(S, THROUGH_FLOAT, half, ) EACH_WIDTH(S, THROUGH_FLOAT, half, _rte) \
    EACH_DIRECTION(S, THROUGH_FLOAT, half)
INTEGER_TO_HALF(short) INTEGER_TO_HALF(ushort) INTEGER_TO_HALF(int) INTEGER_TO_HALF(uint)
INTEGER_TO_HALF(long) INTEGER_TO_HALF(ulong)
EACH_DIRECTION(double, THROUGH_FLOAT, half)

// The float's last bit records that digits were lost, so that it is never mistaken for a tie.
OVERLOAD half convert_half_rte(double x) {
    float truncated = convert_float_rtz(x);
    return as_float(as_uint(truncated) | (truncated != x));
}
EACH_VECTOR(double, SPLIT_CONVERSION, half, _rte)

#define DEFAULT_MODE(S, N, D) \
    OVERLOAD D##N convert_##D##N(S##N x) { return convert_##D##N##_rte(x); }
EACH_WIDTH(double, DEFAULT_MODE, half)
