// A work-item's place in its sub-group. Only a group's last sub-group may be short.
#pragma once

#include "group.h"

#define LANES 8u

static uint lane(void) { return (uint)__bh_local_linear_id() % LANES; }

// Sets of lanes, as bits.
static uint lanes_below(uint end) { return (1u << end) - 1; }
static uint active_lanes(void) { return __bh_sub_group_ballot(1); }
