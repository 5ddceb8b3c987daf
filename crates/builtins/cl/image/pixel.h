// Access to one pixel, whose place is its column, its row, and its slice or layer.
//
// Every branch on the format is uniform, and disappears when a kernel is compiled for one format.
#pragma once

#include "descriptor.h"

// Channels in the order in which they are stored. All are zero unless `inside`: put in the order of a
// colour, that is the border colour of every format.
uint4 __image_load_unsigned(Image image, int3 at, bool inside);
int4 __image_load_signed(Image image, int3 at, bool inside);
float4 __image_load_float(Image image, int3 at, bool inside);

// Two pixels of a row at once, which halves a vector's gathers. The second is the first or the one after it.
bool __image_has_pairs(Image image);
float8 __image_load_pair(Image image, int3 low, bool has_low, int high, bool has_high);

// Stored channels as red, green, blue and alpha. `opaque` stands in for an alpha that is not stored.
uint4 __image_colour(Image image, uint4 channels, uint opaque);

// These take a colour, and do nothing unless `inside`.
void __image_store_unsigned(Image image, int3 at, bool inside, uint4 colour);
void __image_store_signed(Image image, int3 at, bool inside, int4 colour);
void __image_store_float(Image image, int3 at, bool inside, float4 colour);
