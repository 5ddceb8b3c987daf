// The math functions in half precision, nearly all through single precision.
#include "names.h"
#include "overloads.h"

#define OF_ONE(T, name) \
    OVERLOAD T name(T x) { return name((float)x); }
#define OF_TWO(T, name) \
    OVERLOAD T name(T x, T y) { return name((float)x, (float)y); }
#define WITH_INTEGER(T, name) \
    OVERLOAD T name(T x, int n) { return name((float)x, n); }
#define WITH_SECOND_RESULT(name, Wide, Narrow)          \
    OVERLOAD half name(half x, private Narrow *second) { \
        Wide wide;                                      \
        half result = name((float)x, &wide);            \
        *second = wide;                                 \
        return result;                                  \
    }

EACH_OF_ONE(OF_ONE, half)
EACH_OF_TWO(OF_TWO, half)
EACH_WITH_INTEGER(WITH_INTEGER, half)
WITH_SECOND_RESULT(modf, float, half)
WITH_SECOND_RESULT(sincos, float, half)
WITH_SECOND_RESULT(frexp, int, int)
WITH_SECOND_RESULT(lgamma_r, int, int)

OVERLOAD int ilogb(half x) { return ilogb((float)x); }
OVERLOAD half nan(ushort code) { return AS(half, (ushort)(0x7e00 | (code & 0x1ff))); }
OVERLOAD half remquo(half x, half y, private int *low_bits) { return remquo((float)x, (float)y, low_bits); }

// The product is exact in single precision. An inexact sum is rounded to an odd number, so that it cannot
// look like a tie when it is rounded again.
OVERLOAD half fma(half a, half b, half c) {
    float product = (float)a * b, sum = product + c, added = sum - product;
    float lost = (product - (sum - added)) + (c - added);
    uint odd = (AS(uint, sum) - ((lost < 0) != (sum < 0))) | 1;
    return __builtin_islessgreater(lost, 0.0f) ? AS(float, odd) : sum;
}
SPLIT3(half, fma, half, half, half)

OVERLOAD half fract(half x, private half *whole) {
    const float below_one = 1 - 0x1p-11f;
    float wide, fraction = fract((float)x, &wide);
    *whole = wide;
    return fraction > below_one ? below_one : fraction;
}

OVERLOAD half nextafter(half x, half y) {
    ushort neighbour = AS(ushort, x) + ((x < y) == (x > 0) ? 1 : -1);
    neighbour = x == 0 ? (AS(ushort, y) & 0x8000) | 1 : neighbour;
    return __builtin_isunordered(x, y) ? (half)NAN : x == y ? y : AS(half, neighbour);
}

#define REAL half
#define WORD ushort
#include "vectors.h"
