// The texture units filter 2D images, with weights of eight bits.
#include "target.h"

#include "image/sampling.h"

__attribute__((const)) float4 __bh_texture(ulong texture, float x, float y);

// In the order of `TEXTURE_ADDRESSING` in `crates/protocol/src/gpu.rs`.
static ulong texture_for(Image image, uint sampler) {
    // Code is faster on pixels of four floats.
    if (image->pixel_bytes > 8)
        return 0;
    uint mode = ADDRESSING(sampler);
    if (mode == CLK_ADDRESS_REPEAT)
        return sampler & CLK_NORMALIZED_COORDS_TRUE ? image->textures[2] : 0;
    return mode == CLK_ADDRESS_CLAMP_TO_EDGE || mode == CLK_ADDRESS_MIRRORED_REPEAT ? image->textures[0] : image->textures[1];
}

static float4 by_texture(Image image, uint sampler, float2 c) {
    if (ADDRESSING(sampler) != CLK_ADDRESS_REPEAT)
        c = (float2)(in_pixels(sampler, c.x, image->width), in_pixels(sampler, c.y, image->height));
    return __bh_texture(texture_for(image, sampler), c.x, c.y);
}

#define FILTERED(SHAPE, by_code) FILTERED_##SHAPE(by_code)
#define FILTERED_PLANE(by_code) (texture_for(image, sampler) ? by_texture(image, sampler, c) : by_code)
#define FILTERED_LINE(by_code) by_code
#define FILTERED_LINES(by_code) by_code
#define FILTERED_PLANES(by_code) by_code
#define FILTERED_VOLUME(by_code) by_code

#include "image/read.cl"
