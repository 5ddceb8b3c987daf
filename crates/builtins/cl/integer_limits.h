// The range of an integer type.
#pragma once

#include "overloads.h"

#define IS_SIGNED(T) ((T)-1 < 0)
#define GREATEST(T) ((T)(ULONG_MAX >> (64 - BITS(T) + IS_SIGNED(T))))
#define LEAST(T) ((T)~GREATEST(T))
