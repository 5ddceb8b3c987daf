// Sub-groups: queries, the barrier, votes and ballots.
#include "sub_group.h"

static uint enqueued_group_size(void) {
    return __bh_enqueued_local_size_x() * __bh_enqueued_local_size_y() * __bh_enqueued_local_size_z();
}

OVERLOAD uint get_sub_group_local_id(void) { return lane(); }
OVERLOAD uint get_sub_group_id(void) { return (uint)__bh_local_linear_id() / LANES; }
OVERLOAD uint get_sub_group_size(void) { return min(LANES, group_size() - get_sub_group_id() * LANES); }
OVERLOAD uint get_max_sub_group_size(void) {
    return __bh_required_sub_group_size() ? LANES : min(LANES, enqueued_group_size());
}
OVERLOAD uint get_num_sub_groups(void) { return (group_size() + LANES - 1) / LANES; }
OVERLOAD uint get_enqueued_num_sub_groups(void) { return (enqueued_group_size() + LANES - 1) / LANES; }

OVERLOAD void sub_group_barrier(cl_mem_fence_flags flags) { __bh_sub_group_barrier(); }

OVERLOAD void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    atomic_work_item_fence(flags, memory_order_release, scope);
    __bh_sub_group_barrier();
    atomic_work_item_fence(flags, memory_order_acquire, scope);
}

OVERLOAD int sub_group_non_uniform_all(int predicate) { return __bh_sub_group_ballot(!predicate) == 0; }
OVERLOAD int sub_group_non_uniform_any(int predicate) { return __bh_sub_group_ballot(predicate) != 0; }
OVERLOAD int sub_group_all(int predicate) { CONVERGE(); return sub_group_non_uniform_all(predicate); }
OVERLOAD int sub_group_any(int predicate) { CONVERGE(); return sub_group_non_uniform_any(predicate); }
OVERLOAD int sub_group_elect(void) { return lane() == ctz(active_lanes()); }

#define ALL_EQUAL(T)                                                         \
    OVERLOAD int sub_group_non_uniform_all_equal(T x) {                      \
        return sub_group_non_uniform_all(x == sub_group_broadcast_first(x)); \
    }
EACH_TYPE(ALL_EQUAL)

static uint4 as_ballot(uint lanes) { return (uint4)(lanes, 0, 0, 0); }
static uint possible(uint lanes) { return lanes & lanes_below(get_max_sub_group_size()); }

OVERLOAD uint4 sub_group_ballot(int predicate) { return as_ballot(__bh_sub_group_ballot(predicate)); }
OVERLOAD int sub_group_inverse_ballot(uint4 ballot) { return ballot.x >> lane() & 1; }
OVERLOAD int sub_group_ballot_bit_extract(uint4 ballot, uint index) { return ballot.x >> index & 1; }
OVERLOAD uint sub_group_ballot_bit_count(uint4 ballot) { return popcount(possible(ballot.x)); }
OVERLOAD uint sub_group_ballot_inclusive_scan(uint4 ballot) {
    return popcount(ballot.x & lanes_below(lane() + 1));
}
OVERLOAD uint sub_group_ballot_exclusive_scan(uint4 ballot) {
    return popcount(ballot.x & lanes_below(lane()));
}
OVERLOAD uint sub_group_ballot_find_lsb(uint4 ballot) { return ctz(possible(ballot.x)); }
OVERLOAD uint sub_group_ballot_find_msb(uint4 ballot) { return 31 - clz(possible(ballot.x)); }

OVERLOAD uint4 get_sub_group_eq_mask(void) { return as_ballot(1u << lane()); }
OVERLOAD uint4 get_sub_group_lt_mask(void) { return as_ballot(lanes_below(lane())); }
OVERLOAD uint4 get_sub_group_le_mask(void) { return as_ballot(lanes_below(lane() + 1)); }
OVERLOAD uint4 get_sub_group_ge_mask(void) { return as_ballot(possible(~lanes_below(lane()))); }
OVERLOAD uint4 get_sub_group_gt_mask(void) { return as_ballot(possible(~lanes_below(lane() + 1))); }
