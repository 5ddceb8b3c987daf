// Work-group collectives. A group runs on one thread, so one work-item combines the values of all.
#include "group.h"

// A reduction ends without a barrier, so nothing but the next one's middle may write its result.
#define REDUCED(T) (*(local T *)__bh_group_scratch())
#define BROADCAST(T) (*(local T *)(__bh_group_scratch() + 1))
#define VALUES(T) ((local T *)(__bh_group_scratch() + 16))

#define SCAN(T, operation, name, kept)                                     \
    OVERLOAD T work_group_scan_##name##_##operation(T x) {                 \
        VALUES(T)[__bh_local_linear_id()] = x;                             \
        __bh_barrier();                                                    \
        if (__bh_local_linear_id() == 0) {                                 \
            T before = identity_##operation##_##T();                       \
            for (size_t i = 0; i < group_size(); i++) {                    \
                T after = combine_##operation##_##T(before, VALUES(T)[i]); \
                VALUES(T)[i] = kept;                                       \
                before = after;                                            \
            }                                                              \
        }                                                                  \
        __bh_barrier();                                                    \
        x = VALUES(T)[__bh_local_linear_id()];                             \
        __bh_barrier();                                                    \
        return x;                                                          \
    }

// So many partial results keep the processor busy while each waits for its last step.
#define CHAINS 8
#define EACH_CHAIN(j, first) _Pragma("unroll") for (uint j = first; j < CHAINS; j++)

#define COMBINE(T, operation)                                                                        \
    OVERLOAD T work_group_reduce_##operation(T x) {                                                  \
        VALUES(T)[__bh_local_linear_id()] = x;                                                       \
        __bh_barrier();                                                                              \
        if (__bh_local_linear_id() == 0) {                                                           \
            T all = VALUES(T)[0];                                                                    \
            uint i = 1;                                                                              \
            if (group_size() >= CHAINS) {                                                            \
                T part[CHAINS];                                                                      \
                EACH_CHAIN(j, 0) part[j] = VALUES(T)[j];                                             \
                for (i = CHAINS; i + CHAINS <= group_size(); i += CHAINS)                            \
                    EACH_CHAIN(j, 0) part[j] = combine_##operation##_##T(part[j], VALUES(T)[i + j]); \
                all = part[0];                                                                       \
                EACH_CHAIN(j, 1) all = combine_##operation##_##T(all, part[j]);                      \
            }                                                                                        \
            for (; i < group_size(); i++)                                                            \
                all = combine_##operation##_##T(all, VALUES(T)[i]);                                  \
            REDUCED(T) = all;                                                                        \
        }                                                                                            \
        __bh_barrier();                                                                              \
        return REDUCED(T);                                                                           \
    }                                                                                                \
    SCAN(T, operation, inclusive, after)                                                             \
    SCAN(T, operation, exclusive, before)

EACH_COMBINATION(COMBINE)
LOGICAL(work_group)

#define BROADCASTS(T)                                                        \
    OVERLOAD T work_group_broadcast(T value, size_t x) {                     \
        if (__bh_local_linear_id() == x)                                     \
            BROADCAST(T) = value;                                            \
        __bh_barrier();                                                      \
        value = BROADCAST(T);                                                \
        __bh_barrier();                                                      \
        return value;                                                        \
    }                                                                        \
    OVERLOAD T work_group_broadcast(T value, size_t x, size_t y) {           \
        return work_group_broadcast(value, y * __bh_local_size_x() + x);     \
    }                                                                        \
    OVERLOAD T work_group_broadcast(T value, size_t x, size_t y, size_t z) { \
        return work_group_broadcast(value, x, z * __bh_local_size_y() + y);  \
    }
EACH_TYPE(BROADCASTS)

OVERLOAD int work_group_all(int predicate) { return work_group_reduce_min(predicate != 0); }
OVERLOAD int work_group_any(int predicate) { return work_group_reduce_max(predicate != 0); }
