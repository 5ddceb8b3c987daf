// Conversions from a floating type `S` to an integer type `D`.
// Without saturation a value out of range gives some number, not poison: the build freezes every cast.
#include "integer_limits.h"

#define IN_MODE(S, N, D, mode, round)                                           \
    OVERLOAD D##N convert_##D##N##mode(S##N x) { return CAST(D, N, round(x)); } \
    OVERLOAD D##N convert_##D##N##_sat##mode(S##N x) { return convert_##D##N##_sat(round(x)); }

#define MODES(S, N, D)                                             \
    OVERLOAD D##N convert_##D##N(S##N x) { return CAST(D, N, x); } \
    IN_MODE(S, N, D, _rtz, )                                       \
    IN_MODE(S, N, D, _rte, __builtin_elementwise_roundeven)        \
    IN_MODE(S, N, D, _rtp, __builtin_elementwise_ceil)             \
    IN_MODE(S, N, D, _rtn, __builtin_elementwise_floor)

// These comparisons are the processor's own minimum and maximum. Where `S` cannot hold the greatest `D`,
// `top` is the power of two just above it.
#define SATURATING(S, N, D, digits)                                                     \
    OVERLOAD D##N convert_##D##N##_sat(S##N x) {                                        \
        const S bottom = LEAST(D), top = (S)GREATEST(D);                                \
        S##N number = IS_SIGNED(D) ? (x == x ? x : (S##N)0) : x;                        \
        S##N raised = number > bottom ? number : (S##N)bottom;                          \
        if (BITS(D) <= digits)                                                          \
            return CAST(D, N, raised < top ? raised : (S##N)top);                       \
        return CAST(SIGNED(D, ), N, x >= top) ? (D##N)GREATEST(D) : CAST(D, N, raised); \
    }

#define SATURATING_HALF(S, N, D) \
    OVERLOAD D##N convert_##D##N##_sat(S##N x) { return convert_##D##N##_sat(CAST(float, N, x)); }

#define TO(D)                                       \
    EACH_WIDTH(half, SATURATING_HALF, D)            \
    EACH_WIDTH(float, SATURATING, D, FLT_MANT_DIG)  \
    EACH_WIDTH(double, SATURATING, D, DBL_MANT_DIG) \
    EACH_FLOAT(EACH_WIDTH, MODES, D)
EACH_INTEGER(TO)
