// `get_image_*`.
#include "descriptor.h"

#define QUERY(access, type, R, name, value)           \
    OVERLOAD R get_image_##name(access type handle) { \
        Image image = __bh_image_address(handle);     \
        return value;                                 \
    }

#define ANY(access, type)                                         \
    QUERY(access, type, int, width, image->width)                 \
    QUERY(access, type, int, channel_order, image->channel_order) \
    QUERY(access, type, int, channel_data_type, image->channel_type)
EACH_IMAGE_TYPE(EACH_ACCESS, ANY)

#define PLANAR(access, type)                        \
    QUERY(access, type, int, height, image->height) \
    QUERY(access, type, int2, dim, (int2)(image->width, image->height))
EACH_ACCESS(PLANAR, image2d_t)
EACH_ACCESS(PLANAR, image2d_depth_t)
EACH_ACCESS(PLANAR, image2d_array_t)
EACH_ACCESS(PLANAR, image2d_array_depth_t)

EACH_ACCESS(QUERY, image3d_t, int, height, image->height)
EACH_ACCESS(QUERY, image3d_t, int, depth, image->depth)
EACH_ACCESS(QUERY, image3d_t, int4, dim, (int4)(image->width, image->height, image->depth, 0))

EACH_ACCESS(QUERY, image1d_array_t, size_t, array_size, image->layers)
EACH_ACCESS(QUERY, image2d_array_t, size_t, array_size, image->layers)
EACH_ACCESS(QUERY, image2d_array_depth_t, size_t, array_size, image->layers)
