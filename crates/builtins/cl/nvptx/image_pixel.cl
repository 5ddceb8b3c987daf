#include "target.h"

static uint channel_count(uint order) {
    bool four = (order == CLK_RGBA) | (order == CLK_BGRA) | (order == CLK_ARGB) | (order == CLK_ABGR);
    return four ? 4 : order == CLK_RG || order == CLK_RA ? 2 : 1;
}

// This is constant wherever the format is.
#define PIXEL_BYTES(image) (channel_count((image)->channel_order) * channel_bits(image) / 8)
// On a card, pixels are aligned to their size.
#define LOAD_WORDS(N, p) (*(global uint##N *)(p))
#define STORE_WORDS(N, x, p) (*(global uint##N *)(p) = (x))
// A conversion is several times slower than a subtraction.
#define SHORTS_TO_FLOATS(x) (as_float4((x) | as_uint(0x1p23f)) - 0x1p23f)

#include "image/pixel.cl"
