// Work-group reductions and scans: each sub-group scans its own values, and all then combine their totals.
#include "target.h"

#include "group/sub_group.h"

// The first two words are those of the common `work_group_broadcast`.
// There is room for the 128 sub-groups of the largest group.
#define TOTALS(T) ((local T *)(__bh_group_scratch() + 16))

#define COMBINE(T, operation)                                                                           \
    OVERLOAD T sub_group_scan_inclusive_##operation(T x);                                               \
    static T operation##_of_warps_##T(T scanned, uint warps) {                                          \
        if (lane() == get_sub_group_size() - 1)                                                         \
            TOTALS(T)[get_sub_group_id()] = scanned;                                                    \
        __bh_barrier();                                                                                 \
        T all = identity_##operation##_##T();                                                           \
        for (uint warp = 0; warp < warps; warp++)                                                       \
            all = combine_##operation##_##T(all, TOTALS(T)[warp]);                                      \
        __bh_barrier();                                                                                 \
        return all;                                                                                     \
    }                                                                                                   \
    OVERLOAD T work_group_reduce_##operation(T x) {                                                     \
        return operation##_of_warps_##T(sub_group_scan_inclusive_##operation(x), get_num_sub_groups()); \
    }                                                                                                   \
    OVERLOAD T work_group_scan_inclusive_##operation(T x) {                                             \
        x = sub_group_scan_inclusive_##operation(x);                                                    \
        return combine_##operation##_##T(operation##_of_warps_##T(x, get_sub_group_id()), x);           \
    }                                                                                                   \
    OVERLOAD T work_group_scan_exclusive_##operation(T x) {                                             \
        x = sub_group_scan_inclusive_##operation(x);                                                    \
        T left = sub_group_shuffle_up(x, 1), before = operation##_of_warps_##T(x, get_sub_group_id());  \
        return lane() == 0 ? before : combine_##operation##_##T(before, left);                          \
    }

EACH_COMBINATION(COMBINE)
