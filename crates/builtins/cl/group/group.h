// What the functions of work-groups and sub-groups share.
#pragma once

#include "integer_limits.h"
#include "intrinsics.h"

static uint group_size(void) { return __bh_local_size_x() * __bh_local_size_y() * __bh_local_size_z(); }

// Operations that combine the values of work-items, each with the value that leaves the other unchanged.
// Integer sums and products wrap.
#define COMBINER(T, operation, identity, combined)                 \
    static T identity_##operation##_##T(void) { return identity; } \
    static T combine_##operation##_##T(T a, T b) { return combined; }

#define INTEGER_COMBINERS(T)                                       \
    COMBINER(T, add, 0, (ulong)a + (ulong)b)                       \
    COMBINER(T, mul, 1, (ulong)a * (ulong)b)                       \
    COMBINER(T, min, GREATEST(T), __builtin_elementwise_min(a, b)) \
    COMBINER(T, max, LEAST(T), __builtin_elementwise_max(a, b))    \
    COMBINER(T, and, (T)-1, a & b)                                 \
    COMBINER(T, or, 0, a | b)                                      \
    COMBINER(T, xor, 0, a ^ b)
EACH_INTEGER(INTEGER_COMBINERS)

#define FLOAT_COMBINERS(T)                                         \
    COMBINER(T, add, 0, a + b)                                     \
    COMBINER(T, mul, 1, a * b)                                     \
    COMBINER(T, min, INFINITY, __builtin_elementwise_minnum(a, b)) \
    COMBINER(T, max, -INFINITY, __builtin_elementwise_maxnum(a, b))
EACH_FLOAT(FLOAT_COMBINERS)

// The reductions and scans of truth values, from those of their bits.
#define LOGICAL(group) LOGICAL_OF(group, and) LOGICAL_OF(group, or) LOGICAL_OF(group, xor)
#define LOGICAL_OF(group, operation) \
    LOGICAL_AS(group##_reduce, operation) LOGICAL_AS(group##_scan_inclusive, operation) \
    LOGICAL_AS(group##_scan_exclusive, operation)
#define LOGICAL_AS(name, operation)                                                           \
    OVERLOAD int name##_##operation(int x);                                                   \
    OVERLOAD int name##_logical_##operation(int x) { return name##_##operation(x != 0) & 1; }

// Every reduction and scan of a group, for a macro that makes those of one type and operation.
#define EACH_COMBINATION(M) EACH_TYPE(ARITHMETIC_COMBINATIONS, M) EACH_INTEGER(BITWISE_COMBINATIONS, M)
#define ARITHMETIC_COMBINATIONS(T, M) M(T, add) M(T, mul) M(T, min) M(T, max)
#define BITWISE_COMBINATIONS(T, M) M(T, and) M(T, or) M(T, xor)
