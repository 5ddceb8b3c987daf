// Conversions from one integer type `S` to another `D`, which no rounding mode affects.
#include "integer_limits.h"

// The range that both types have, as values of `S`.
#define LOWEST(S, D) ((S)((long)LEAST(S) > (long)LEAST(D) ? (long)LEAST(S) : (long)LEAST(D)))
#define HIGHEST(S, D) ((S)((ulong)GREATEST(S) < (ulong)GREATEST(D) ? (ulong)GREATEST(S) : (ulong)GREATEST(D)))

#define IN_MODE(S, N, D, mode)                                           \
    OVERLOAD D##N convert_##D##N##mode(S##N x) { return CAST(D, N, x); } \
    OVERLOAD D##N convert_##D##N##_sat##mode(S##N x) { return convert_##D##N##_sat(x); }

#define CONVERT(S, N, D)                                                           \
    OVERLOAD D##N convert_##D##N(S##N x) { return CAST(D, N, x); }                 \
    OVERLOAD D##N convert_##D##N##_sat(S##N x) {                                   \
        S##N raised = __builtin_elementwise_max(x, (S##N)LOWEST(S, D));            \
        return CAST(D, N, __builtin_elementwise_min(raised, (S##N)HIGHEST(S, D))); \
    }                                                                              \
    IN_MODE(S, N, D, _rte) IN_MODE(S, N, D, _rtz) IN_MODE(S, N, D, _rtp) IN_MODE(S, N, D, _rtn)

EACH_INTEGER(EACH_WIDTH, CONVERT, char)
EACH_INTEGER(EACH_WIDTH, CONVERT, uchar)
EACH_INTEGER(EACH_WIDTH, CONVERT, short)
EACH_INTEGER(EACH_WIDTH, CONVERT, ushort)
EACH_INTEGER(EACH_WIDTH, CONVERT, int)
EACH_INTEGER(EACH_WIDTH, CONVERT, uint)
EACH_INTEGER(EACH_WIDTH, CONVERT, long)
EACH_INTEGER(EACH_WIDTH, CONVERT, ulong)
