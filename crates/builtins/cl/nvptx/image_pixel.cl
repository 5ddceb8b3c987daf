#include "target.h"

// On a GPU, pixels are aligned to their size.
#define LOADS_PAIRS false
#define LOAD_WORDS(N, p) (*(global uint##N *)(p))
#define STORE_WORDS(N, x, p) (*(global uint##N *)(p) = (x))
// A conversion is several times slower than a subtraction.
#define SHORTS_TO_FLOATS(x) (as_float4((x) | as_uint(0x1p23f)) - 0x1p23f)

#include "image/pixel.cl"
