// The formats of `IMAGE_FORMATS` in `crates/protocol/src/features.rs`.
#include "pixel.h"
#include "srgb.h"

#ifndef LOAD_WORDS
#define LOADS_PAIRS true
#define LOAD_WORDS(N, p) vload##N(0, p)
#define STORE_WORDS(N, x, p) vstore##N(x, 0, p)
#define SHORTS_TO_FLOATS(x) CAST(float, 4, as_int4(x))
#endif

static bool is_srgb(Image image) {
    return (image->channel_order == CLK_sRGBA) | (image->channel_order == CLK_sBGRA);
}

static bool is_packed_in_short(uint type) { return (type == CLK_UNORM_SHORT_565) | (type == CLK_UNORM_SHORT_555); }

// All the channels of a pixel share one word.
static bool is_packed(uint type) {
    return is_packed_in_short(type) | (type == CLK_UNORM_INT_101010) | (type == CLK_UNORM_INT_101010_2);
}

// The lowest bit of each channel of such a word, and the channel's greatest value.
static uint4 packed_shifts(uint type) {
    if (is_packed_in_short(type))
        return (uint4)(type == CLK_UNORM_SHORT_565 ? 11 : 10, 5, 0, 0);
    return type == CLK_UNORM_INT_101010 ? (uint4)(20, 10, 0, 0) : (uint4)(22, 12, 2, 0);
}

static uint4 packed_units(uint type) {
    if (is_packed_in_short(type))
        return (uint4)(31, type == CLK_UNORM_SHORT_565 ? 63 : 31, 31, 0);
    return (uint4)(1023, 1023, 1023, type == CLK_UNORM_INT_101010 ? 0 : 3);
}

static uint channel_bits(Image image) {
    uint type = image->channel_type;
    bool bytes = (type == CLK_UNORM_INT8) | (type == CLK_SNORM_INT8) | (type == CLK_UNSIGNED_INT8) |
                 (type == CLK_SIGNED_INT8);
    bool words = (type == CLK_FLOAT) | (type == CLK_UNSIGNED_INT32) | (type == CLK_SIGNED_INT32);
    return bytes ? 8 : words ? 32 : 16;
}

// Unlike the descriptor's field, this is constant wherever the format is.
static uint pixel_bytes(Image image) {
    uint order = image->channel_order;
    if (is_packed(image->channel_type))
        return is_packed_in_short(image->channel_type) ? 2 : 4;
    bool four = (order == CLK_RGBA) | (order == CLK_BGRA) | (order == CLK_ARGB) | (order == CLK_ABGR) |
                is_srgb(image);
    return (four ? 4 : order == CLK_RG || order == CLK_RA ? 2 : 1) * channel_bits(image) / 8;
}

// The first of the pixel's `count` units of type `T`. Within a slice their index fits an `int`, as
// `Image::MOST_SLICE_UNITS` demands, which lets one instruction gather twice as many.
#define UNITS(T, count)                                      \
    ((global T *)(image->data + at.z * image->slice_pitch) + \
     (at.y * (int)(image->row_pitch / sizeof(T)) + at.x * count))

static uint4 load_words(Image image, int3 at) {
    uint bytes = pixel_bytes(image);
    if (bytes == 4)
        return (uint4)(*UNITS(uint, 1), 0, 0, 0);
    if (bytes == 16)
        return LOAD_WORDS(4, UNITS(uint, 4));
    if (bytes == 8)
        return (uint4)(LOAD_WORDS(2, UNITS(uint, 2)), 0, 0);
    return (uint4)(bytes == 1 ? *UNITS(uchar, 1) : *UNITS(ushort, 1), 0, 0, 0);
}

static void store_words(Image image, int3 at, uint4 words) {
    uint bytes = pixel_bytes(image);
    if (bytes == 4)
        *UNITS(uint, 1) = words.x;
    else if (bytes == 16)
        STORE_WORDS(4, words, UNITS(uint, 4));
    else if (bytes == 8)
        STORE_WORDS(2, words.xy, UNITS(uint, 2));
    else if (bytes == 1)
        *UNITS(uchar, 1) = words.x;
    else
        *UNITS(ushort, 1) = words.x;
}

static uint4 unpack(Image image, uint4 words) {
    uint bits = channel_bits(image);
    if (bits == 8)
        return words.xxxx >> (uint4)(0, 8, 16, 24) & 0xff;
    if (bits == 16)
        return words.xxyy >> (uint4)(0, 16, 0, 16) & 0xffff;
    return words;
}

uint4 __image_load_unsigned(Image image, int3 at, bool inside) {
    return unpack(image, inside ? load_words(image, at) : 0);
}

static int4 extend_sign(Image image, uint4 channels) {
    uint spare = 32 - channel_bits(image);
    return as_int4(channels << spare) >> spare;
}

int4 __image_load_signed(Image image, int3 at, bool inside) {
    return extend_sign(image, __image_load_unsigned(image, at, inside));
}

static bool is_unsigned_normalised(uint type) { return (type == CLK_UNORM_INT8) | (type == CLK_UNORM_INT16); }

// The integer that stands for 1 in a normalised channel.
static float unit(uint type) {
    if (is_unsigned_normalised(type))
        return type == CLK_UNORM_INT8 ? UCHAR_MAX : USHRT_MAX;
    return type == CLK_SNORM_INT8 ? CHAR_MAX : SHRT_MAX;
}

static float4 to_floats(Image image, uint4 words) {
    uint type = image->channel_type;
    if (is_packed(type)) {
        uint4 units = packed_units(type);
        return SHORTS_TO_FLOATS(words.xxxx >> packed_shifts(type) & units) * (1 / SHORTS_TO_FLOATS(max(units, 1u)));
    }
    uint4 channels = unpack(image, words);
    if (is_srgb(image))
        return (float4)(LINEAR_OF_SRGB[words.x & 0xff], LINEAR_OF_SRGB[words.x >> 8 & 0xff],
                        LINEAR_OF_SRGB[words.x >> 16 & 0xff], (int)(words.x >> 24) * (1.0f / UCHAR_MAX));
    // Each unit times its rounded reciprocal is exactly 1.
    if (is_unsigned_normalised(type))
        return SHORTS_TO_FLOATS(channels) * (1 / unit(type));
    if (type == CLK_FLOAT)
        return as_float4(channels);
    if (type == CLK_HALF_FLOAT)
        return CAST(float, 4, as_half4(CAST(ushort, 4, channels)));
    return max(CAST(float, 4, extend_sign(image, channels)) * (1 / unit(type)), -1.0f);
}

float4 __image_load_float(Image image, int3 at, bool inside) {
    return to_floats(image, inside ? load_words(image, at) : 0);
}

bool __image_has_pairs(Image image) { return LOADS_PAIRS && pixel_bytes(image) == 4; }

float8 __image_load_pair(Image image, int3 low, bool has_low, int high, bool has_high) {
    int3 at = (int3)(max(min(low.x, image->width - 2), 0), low.yz);
    uint2 pair = 0;
    if (has_low | has_high)
        pair = __builtin_expect(image->width > 1, true) ? vload2(0, UNITS(uint, 1)) : (uint2)*UNITS(uint, 1);
    uint first = !has_low ? 0 : low.x == at.x ? pair.x : pair.y;
    uint second = !has_high ? 0 : high == at.x ? pair.x : pair.y;
    return (float8)(to_floats(image, (uint4)(first, 0, 0, 0)),
                    to_floats(image, (uint4)(second, 0, 0, 0)));
}

uint4 __image_colour(Image image, uint4 channels, uint opaque) {
    switch (image->channel_order) {
    case CLK_RGBA: case CLK_sRGBA: return channels;
    case CLK_BGRA: case CLK_sBGRA: return channels.zyxw;
    case CLK_RGB: return (uint4)(channels.xyz, opaque);
    case CLK_ARGB: return channels.yzwx;
    case CLK_ABGR: return channels.wzyx;
    case CLK_RG: return (uint4)(channels.xy, 0, opaque);
    case CLK_RA: return (uint4)(channels.x, 0, 0, channels.y);
    case CLK_A: return (uint4)(0, 0, 0, channels.x);
    case CLK_INTENSITY: return channels.xxxx;
    case CLK_LUMINANCE: return (uint4)(channels.xxx, opaque);
    default: return (uint4)(channels.x, 0, 0, opaque);
    }
}

static uint4 in_stored_order(Image image, uint4 colour) {
    switch (image->channel_order) {
    case CLK_BGRA: return colour.zyxw;
    case CLK_ARGB: return colour.wxyz;
    case CLK_ABGR: return colour.wzyx;
    case CLK_RA: return colour.xwzw;
    case CLK_A: return colour.wyzw;
    default: return colour;
    }
}

// Each channel of `colour` is already in the range of its type.
static void store(Image image, int3 at, bool inside, uint4 colour) {
    uint bits = channel_bits(image);
    uint4 words = in_stored_order(image, colour);
    if (bits == 8)
        words.x = (words.x & 0xff) | (words.y & 0xff) << 8 | (words.z & 0xff) << 16 | words.w << 24;
    else if (bits == 16)
        words.xy = (words.xz & 0xffff) | words.yw << 16;
    if (inside)
        store_words(image, at, words);
}

void __image_store_unsigned(Image image, int3 at, bool inside, uint4 colour) {
    store(image, at, inside, min(colour, UINT_MAX >> (32 - channel_bits(image))));
}

void __image_store_signed(Image image, int3 at, bool inside, int4 colour) {
    int greatest = INT_MAX >> (32 - channel_bits(image));
    store(image, at, inside, as_uint4(clamp(colour, ~greatest, greatest)));
}

static uint4 encode(uint type, float4 colour) {
    if (type == CLK_FLOAT)
        return as_uint4(colour);
    if (type == CLK_HALF_FLOAT)
        return CAST(uint, 4, as_ushort4(CAST(half, 4, colour)));
    float4 scaled = colour * unit(type);
    // Not a number becomes 0.
    if (is_unsigned_normalised(type))
        scaled = scaled > 0 ? scaled : 0;
    else
        scaled = max(scaled == scaled ? scaled : 0, -unit(type) - 1);
    return as_uint4(convert_int4_rte(scaled < unit(type) ? scaled : unit(type)));
}

void __image_store_float(Image image, int3 at, bool inside, float4 colour) {
    uint type = image->channel_type;
    if (!is_packed(type))
        return store(image, at, inside, encode(type, colour));
    // Not a number becomes 0.
    float4 scaled = min(colour > 0 ? colour : 0, 1.0f) * SHORTS_TO_FLOATS(packed_units(type));
    uint4 fields = as_uint4(convert_int4_rte(scaled)) << packed_shifts(type);
    if (inside)
        store_words(image, at, fields.x | fields.y | fields.z | fields.w);
}
