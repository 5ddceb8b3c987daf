// Sub-groups: moving values between work-items.
#include "sub_group.h"

// The size is no power of two if the whole group is smaller than a sub-group.
static uint rotated(int delta) {
    int size = get_max_sub_group_size();
    uint from = lane() + (delta % size + size) % size;
    return from < size ? from : from - size;
}

#define SHUFFLES(T)                                                                                         \
    OVERLOAD T sub_group_shuffle(T x, uint from) {                                                          \
        UNSIGNED(T, ) bits = AS(UNSIGNED(T, ), x);                                                          \
        bits = BITS(T) == 64 ? __bh_sub_group_shuffle64(bits, from) : __bh_sub_group_shuffle32(bits, from); \
        return AS(T, bits);                                                                                 \
    }                                                                                                       \
    OVERLOAD T sub_group_shuffle_xor(T x, uint mask) { return sub_group_shuffle(x, SHUFFLE_LANE ^ mask); }  \
    OVERLOAD T sub_group_shuffle_up(T x, uint by) { return sub_group_shuffle(x, SHUFFLE_LANE - by); }       \
    OVERLOAD T sub_group_shuffle_down(T x, uint by) { return sub_group_shuffle(x, SHUFFLE_LANE + by); }     \
    OVERLOAD T sub_group_rotate(T x, int delta) { return sub_group_shuffle(x, rotated(delta)); }            \
    OVERLOAD T sub_group_clustered_rotate(T x, int delta, uint size) {                                      \
        return sub_group_shuffle(x, (lane() & -size) | ((lane() + delta) & (size - 1)));                    \
    }                                                                                                       \
    OVERLOAD T sub_group_broadcast_first(T x) { return sub_group_shuffle(x, ctz(active_lanes())); }         \
    BROADCASTS(T, sub_group_broadcast, CONVERGE())                                                          \
    BROADCASTS(T, sub_group_non_uniform_broadcast, )

#define BROADCASTS(T, name, first)                                                \
    OVERLOAD T name(T x, uint from) { first; return sub_group_shuffle(x, from); } \
    EACH_VECTOR(T, BROADCAST_VECTOR, name)
#define BROADCAST_VECTOR(T, N, name) \
    OVERLOAD T##N name(T##N x, uint from) { return (T##N)(name(LOW(N, x), from), name(HIGH(N, x), from)); }

EACH_TYPE(SHUFFLES)
