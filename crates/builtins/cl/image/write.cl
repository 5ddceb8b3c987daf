// `write_image*`. Real kernels write outside the image and count on nothing happening, as on a GPU.
#include "sampling.h"

#define X(at) checked(at, image->width)
#define Y(at) checked(at, image->height)
#define LINE PLACE(X(c), only(0), only(0))
#define LINES PLACE(X(c.x), only(0), checked(c.y, image->layers))
#define PLANE PLACE(X(c.x), Y(c.y), only(0))
#define PLANES PLACE(X(c.x), Y(c.y), checked(c.z, image->layers))
#define VOLUME PLACE(X(c.x), Y(c.y), checked(c.z, image->depth))

#define WRITE(T, suffix, store, access, type, N, ...)                           \
    OVERLOAD void write_image##suffix(access type handle, int##N c, T colour) { \
        Image image = __bh_image_address(handle);                               \
        store(image, __VA_ARGS__, colour);                                      \
    }

#define COLOURS(access, type, N, SHAPE)                                      \
    WRITE(float4, f, __image_store_float, access, type, N, SHAPE)            \
    WRITE(int4, i, __image_store_signed, access, type, N, SHAPE)             \
    WRITE(uint4, ui, __image_store_unsigned, access, type, N, SHAPE)         \
    OVERLOAD void write_imageh(access type handle, int##N c, half4 colour) { \
        write_imagef(handle, c, convert_float4(colour));                     \
    }

#define WRITES(access)                                                      \
    COLOURS(access, image1d_t, , LINE)                                      \
    COLOURS(access, image1d_buffer_t, , LINE)                               \
    COLOURS(access, image1d_array_t, 2, LINES)                              \
    COLOURS(access, image2d_t, 2, PLANE)                                    \
    COLOURS(access, image2d_array_t, 4, PLANES)                             \
    COLOURS(access, image3d_t, 4, VOLUME)                                   \
    WRITE(float, f, __image_store_float, access, image2d_depth_t, 2, PLANE) \
    WRITE(float, f, __image_store_float, access, image2d_array_depth_t, 4, PLANES)

WRITES(write_only)
WRITES(read_write)
