// A work-item's place in its sub-group. Only a group's last sub-group may be short.
#pragma once

#include "group.h"

#ifndef LANES
#define LANES __bh_sub_group_size()
#define SHUFFLE_LANE __bh_sub_group_lane()
// Comes first in the functions that the whole sub-group calls.
#define CONVERGE()
#endif

static uint lane(void) { return (uint)__bh_local_linear_id() & (LANES - 1); }

// Sets of lanes, as bits.
static uint lanes_below(uint end) { return LANES == 32 && end == 32 ? ~0u : (1u << end) - 1; }
static uint active_lanes(void) { return __bh_sub_group_ballot(1); }
