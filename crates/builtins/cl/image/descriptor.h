// Images and samplers as the launch ABI passes them.
#pragma once

#include "overloads.h"

#ifndef IMAGE_SPACE
#define IMAGE_SPACE global
#endif

// `Image` of `crates/protocol/src/abi.rs`.
typedef const IMAGE_SPACE struct {
    global uchar *data;
    ulong row_pitch;
    ulong slice_pitch;
    int width;
    int height;
    int depth;
    int layers;
    uint channel_order;
    uint channel_type;
    uint pixel_bytes;
    ulong textures[3];
} *Image;

#define EACH_ACCESS(M, ...) M(read_only, __VA_ARGS__) M(write_only, __VA_ARGS__) M(read_write, __VA_ARGS__)

// The compiler turns these into casts.
#define DECLARE_ADDRESS(access, type) OVERLOAD __attribute__((const)) Image __bh_image_address(access type);
#define EACH_IMAGE_TYPE(M, ...)                                                                \
    M(__VA_ARGS__, image1d_t) M(__VA_ARGS__, image1d_buffer_t) M(__VA_ARGS__, image1d_array_t) \
    M(__VA_ARGS__, image2d_t) M(__VA_ARGS__, image2d_array_t) M(__VA_ARGS__, image2d_depth_t)  \
    M(__VA_ARGS__, image2d_array_depth_t) M(__VA_ARGS__, image3d_t)
EACH_IMAGE_TYPE(EACH_ACCESS, DECLARE_ADDRESS)
__attribute__((const)) uint __bh_sampler_bits(sampler_t sampler);
