// From coordinates to pixels. Whatever the coordinates, nothing outside the image is touched.
#pragma once

#include "pixel.h"

#define ADDRESSING(sampler) ((sampler) & 0xe)

// A pixel's index along one axis, and whether there is such a pixel.
typedef struct {
    int at;
    bool inside;
} Index;

static Index only(int at) { return (Index){at, true}; }

static Index checked(int at, int size) { return (Index){at, (uint)at < (uint)size}; }

// With `CLK_ADDRESS_REPEAT`, `at` is at most one period off.
static Index addressed(uint sampler, int at, int size) {
    uint mode = ADDRESSING(sampler);
    if ((mode == CLK_ADDRESS_CLAMP_TO_EDGE) | (mode == CLK_ADDRESS_MIRRORED_REPEAT))
        return only(clamp(at, 0, size - 1));
    if (mode == CLK_ADDRESS_REPEAT)
        at = (uint)at + (at < 0 ? size : at >= size ? -size : 0);
    return checked(at, size);
}

// A coordinate in pixels, within the first period if the image repeats.
static float in_pixels(uint sampler, float s, int size) {
    if (!(sampler & CLK_NORMALIZED_COORDS_TRUE))
        return s;
    if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT)
        s -= __builtin_elementwise_floor(s);
    else if (ADDRESSING(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
        s = __builtin_elementwise_abs(s - 2 * __builtin_elementwise_roundeven(0.5f * s));
    return s * size;
}

// A whole number as an index. One that is far outside comes closer, but it and the next stay outside.
static int to_index(float whole, int size) {
    float raised = whole > -2 ? whole : -2;
    return raised < size ? raised : size;
}

static OVERLOAD Index nearest(uint sampler, int at, int size) { return addressed(sampler, at, size); }

static OVERLOAD Index nearest(uint sampler, float s, int size) {
    return addressed(sampler, to_index(__builtin_elementwise_floor(in_pixels(sampler, s, size)), size), size);
}

static OVERLOAD Index layer(Image image, int at) { return only(clamp(at, 0, image->layers - 1)); }

static OVERLOAD Index layer(Image image, float at) {
    return layer(image, to_index(__builtin_elementwise_roundeven(at), image->layers));
}

// The two pixels around a coordinate, and the weight of the second.
typedef struct {
    Index low, high;
    float weight;
    bool may_wrap;
} Span;

static Span span(uint sampler, float s, int size) {
    float u = in_pixels(sampler, s, size) - 0.5f, whole = __builtin_elementwise_floor(u);
    int at = to_index(whole, size);
    return (Span){addressed(sampler, at, size), addressed(sampler, at + 1, size), u - whole,
                  ADDRESSING(sampler) == CLK_ADDRESS_REPEAT};
}

// The place and `inside` that the functions of `pixel.h` take.
#define PLACE(x, y, z) (int3)((x).at, (y).at, (z).at), (x).inside & (y).inside & (z).inside
