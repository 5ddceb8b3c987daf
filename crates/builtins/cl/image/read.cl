// `read_image*`.
#include "sampling.h"

static float4 colour_of(Image image, float4 channels) {
    return as_float4(__image_colour(image, as_uint4(channels), as_uint(1.0f)));
}

static float4 readf(Image image, Index x, Index y, Index z) {
    return colour_of(image, __image_load_float(image, PLACE(x, y, z)));
}

static int4 readi(Image image, Index x, Index y, Index z) {
    return as_int4(__image_colour(image, as_uint4(__image_load_signed(image, PLACE(x, y, z))), 1));
}

static uint4 readui(Image image, Index x, Index y, Index z) {
    return __image_colour(image, __image_load_unsigned(image, PLACE(x, y, z)), 1);
}

// Unlike `mix`, this cannot overflow between finite values.
static float4 blend(float4 low, float4 high, float weight) {
#pragma OPENCL FP_CONTRACT ON
    return low * (1 - weight) + high * weight;
}

static float4 along_row(Image image, Span x, Index y, Index z) {
    if (!x.may_wrap && __image_has_pairs(image)) {
        float8 pair = __image_load_pair(image, PLACE(x.low, y, z), x.high.at, x.high.inside & y.inside & z.inside);
        return blend(pair.lo, pair.hi, x.weight);
    }
    float4 low = __image_load_float(image, PLACE(x.low, y, z));
    return blend(low, __image_load_float(image, PLACE(x.high, y, z)), x.weight);
}

static float4 within_slice(Image image, Span x, Span y, Index z) {
    return blend(along_row(image, x, y.low, z), along_row(image, x, y.high, z), y.weight);
}

static float4 within_volume(Image image, Span x, Span y, Span z) {
    return blend(within_slice(image, x, y, z.low), within_slice(image, x, y, z.high), z.weight);
}

// A shape gives the three axes of the coordinates `c`, each made by `along`, and the filter over them.
#define LINE(along) along(sampler, c, image->width), only(0), only(0)
#define LINES(along) along(sampler, c.x, image->width), only(0), layer(image, c.y)
#define PLANE(along) along(sampler, c.x, image->width), along(sampler, c.y, image->height), only(0)
#define PLANES(along) along(sampler, c.x, image->width), along(sampler, c.y, image->height), layer(image, c.z)
#define VOLUME(along) \
    along(sampler, c.x, image->width), along(sampler, c.y, image->height), along(sampler, c.z, image->depth)

#define UNSAMPLED(R, suffix, part, access, type, N, SHAPE)        \
    OVERLOAD R read_image##suffix(access type handle, int##N c) { \
        Image image = __bh_image_address(handle);                 \
        uint sampler = CLK_ADDRESS_CLAMP;                         \
        return read##suffix(image, SHAPE(nearest)) part;          \
    }

#define SAMPLED(R, suffix, type, Coordinates, colour)                                  \
    OVERLOAD R read_image##suffix(read_only type handle, sampler_t s, Coordinates c) { \
        Image image = __bh_image_address(handle);                                      \
        uint sampler = __bh_sampler_bits(s);                                           \
        return colour;                                                                 \
    }

#ifndef FILTERED
#define FILTERED(SHAPE, by_code) by_code
#endif

// Only floats at floating coordinates can be filtered.
#define SAMPLED_FLOATS(R, part, type, N, SHAPE, filter)                                 \
    SAMPLED(R, f, type, int##N, readf(image, SHAPE(nearest)) part)                      \
    SAMPLED(R, f, type, float##N,                                                       \
            (sampler & CLK_FILTER_LINEAR ? colour_of(image, FILTERED(SHAPE, filter(image, SHAPE(span)))) \
                                         : readf(image, SHAPE(nearest))) part)

#define UNSAMPLED_COLOURS(access, type, N, SHAPE)  \
    UNSAMPLED(float4, f, , access, type, N, SHAPE) \
    UNSAMPLED(int4, i, , access, type, N, SHAPE)   \
    UNSAMPLED(uint4, ui, , access, type, N, SHAPE) \
    OVERLOAD half4 read_imageh(access type handle, int##N c) { return convert_half4(read_imagef(handle, c)); }

#define SAMPLED_OTHERS(type, Coordinates, SHAPE)                                    \
    SAMPLED(int4, i, type, Coordinates, readi(image, SHAPE(nearest)))               \
    SAMPLED(uint4, ui, type, Coordinates, readui(image, SHAPE(nearest)))            \
    OVERLOAD half4 read_imageh(read_only type handle, sampler_t s, Coordinates c) { \
        return convert_half4(read_imagef(handle, s, c));                            \
    }

#define COLOURS(type, N, SHAPE, filter)              \
    UNSAMPLED_COLOURS(read_only, type, N, SHAPE)     \
    UNSAMPLED_COLOURS(read_write, type, N, SHAPE)    \
    SAMPLED_FLOATS(float4, , type, N, SHAPE, filter) \
    SAMPLED_OTHERS(type, int##N, SHAPE)              \
    SAMPLED_OTHERS(type, float##N, SHAPE)

#define DEPTHS(type, N, SHAPE)                          \
    UNSAMPLED(float, f, .x, read_only, type, N, SHAPE)  \
    UNSAMPLED(float, f, .x, read_write, type, N, SHAPE) \
    SAMPLED_FLOATS(float, .x, type, N, SHAPE, within_slice)

UNSAMPLED_COLOURS(read_only, image1d_buffer_t, , LINE)
UNSAMPLED_COLOURS(read_write, image1d_buffer_t, , LINE)
COLOURS(image1d_t, , LINE, along_row)
COLOURS(image1d_array_t, 2, LINES, along_row)
COLOURS(image2d_t, 2, PLANE, within_slice)
COLOURS(image2d_array_t, 4, PLANES, within_slice)
COLOURS(image3d_t, 4, VOLUME, within_volume)
DEPTHS(image2d_depth_t, 2, PLANE)
DEPTHS(image2d_array_depth_t, 4, PLANES)
