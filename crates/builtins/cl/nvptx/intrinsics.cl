// The functions of `intrinsics.h` that are instructions here. The compiler supplies the ids and sizes.
#include "target.h"

void block_barrier(uint number) NVVM("barrier.cta.sync.aligned.all");
void warp_barrier(uint lanes) NVVM("bar.warp.sync");
uint active_mask(void) NVVM("activemask");
uint ballot(uint lanes, bool vote) NVVM("vote.ballot.sync");
uint shuffle_word(uint lanes, uint value, uint from, uint last_lane) NVVM("shfl.sync.idx.i32");
bool is_shared(private void *address) NVVM("isspacep.shared");
bool is_on_stack(private void *address) NVVM("isspacep.local");

void __bh_barrier(void) { block_barrier(0); }

#define WARP 32

static uint first_lane(void) { return LANES == WARP ? 0 : (uint)__bh_local_linear_id() & (WARP - LANES); }
static uint own_lanes(void) { return ~0u >> (WARP - LANES) << first_lane(); }

// Lanes that have no work-item, or whose work-item has returned, are not waited for.
void __bh_sub_group_barrier(void) { warp_barrier(own_lanes()); }

uint __bh_sub_group_ballot(uint vote) { return (ballot(active_mask(), vote != 0) & own_lanes()) >> first_lane(); }

uint __bh_sub_group_shuffle32(uint value, uint from) {
    // The second byte has the bits of the lane that stay the thread's own.
    return shuffle_word(active_mask(), value, from, (WARP - LANES) << 8 | (WARP - 1));
}

ulong __bh_sub_group_shuffle64(ulong value, uint from) {
    return upsample(__bh_sub_group_shuffle32(value >> 32, from), __bh_sub_group_shuffle32(value, from));
}

// Private and generic pointers are the same to the GPU.
uint __bh_is_local(ulong address) { return is_shared((private void *)address); }
uint __bh_is_private(ulong address) { return is_on_stack((private void *)address); }

uint __bh_has_fma(void) { return 1; }
uint __bh_has_ldexp(void) { return 0; }
