// Sub-groups: reductions and scans.
#include "sub_group.h"

#define UNROLLED _Pragma("unroll")
#define MOST_LANES 32

// Every work-item takes part in these, so each step can build on the partial results of others.
#define UNIFORM(T, operation)                                                                        \
    OVERLOAD T sub_group_scan_inclusive_##operation(T x) {                                           \
        CONVERGE();                                                                                  \
        UNROLLED for (uint distance = 1; distance < MOST_LANES; distance *= 2) {                     \
            if (distance >= LANES)                                                                   \
                continue;                                                                            \
            T both = combine_##operation##_##T(sub_group_shuffle_up(x, distance), x);                \
            x = SHUFFLE_LANE >= distance ? both : x;                                                 \
        }                                                                                            \
        return x;                                                                                    \
    }                                                                                                \
    OVERLOAD T sub_group_scan_exclusive_##operation(T x) {                                           \
        T before = sub_group_shuffle_up(sub_group_scan_inclusive_##operation(x), 1);                 \
        return SHUFFLE_LANE == 0 ? identity_##operation##_##T() : before;                            \
    }                                                                                                \
    OVERLOAD T sub_group_reduce_##operation(T x) {                                                   \
        return sub_group_shuffle(sub_group_scan_inclusive_##operation(x), get_sub_group_size() - 1); \
    }

static uint cluster(uint size) { return lanes_below(min(size, LANES)) << (lane() & -size); }

// An inactive work-item holds no partial result, so here each one combines all that it needs.
#define NON_UNIFORM(T, operation)                                                \
    OVERLOAD T __sub_group_fold_##operation(T x, uint lanes) {                   \
        lanes &= active_lanes();                                                 \
        T all = identity_##operation##_##T();                                    \
        for (uint from = 0; from < LANES; from++) {                              \
            T more = combine_##operation##_##T(all, sub_group_shuffle(x, from)); \
            all = lanes >> from & 1 ? more : all;                                \
        }                                                                        \
        return all;                                                              \
    }                                                                            \
    FOLDS(T, operation, __sub_group_fold_##operation, x)

#define FOLDS(T, name, fold, value)                                                                          \
    OVERLOAD T sub_group_non_uniform_reduce_##name(T x) { return fold(value, lanes_below(LANES)); }          \
    OVERLOAD T sub_group_non_uniform_scan_inclusive_##name(T x) {                                            \
        return fold(value, lanes_below(lane() + 1));                                                         \
    }                                                                                                        \
    OVERLOAD T sub_group_non_uniform_scan_exclusive_##name(T x) { return fold(value, lanes_below(lane())); } \
    OVERLOAD T sub_group_clustered_reduce_##name(T x, uint size) { return fold(value, cluster(size)); }

EACH_COMBINATION(UNIFORM)
EACH_COMBINATION(NON_UNIFORM)

static int none_of(int predicate, uint lanes) { return (__bh_sub_group_ballot(predicate) & lanes) == 0; }
static int some_of(int predicate, uint lanes) { return !none_of(predicate, lanes); }
static int parity_of(int predicate, uint lanes) {
    return popcount(__bh_sub_group_ballot(predicate) & lanes) & 1;
}

FOLDS(int, logical_and, none_of, !x)
FOLDS(int, logical_or, some_of, x)
FOLDS(int, logical_xor, parity_of, x)

LOGICAL(sub_group)
