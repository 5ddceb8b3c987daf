// `cl_intel_subgroups`, and its variants for other types.
#include "image/descriptor.h"
#include "sub_group.h"

// Up and down take from two values side by side, each as long as the largest sub-group.
#define SHUFFLES(T)                                                                                       \
    OVERLOAD T intel_sub_group_shuffle(T x, uint from) { return sub_group_shuffle(x, from); }             \
    OVERLOAD T intel_sub_group_shuffle_xor(T x, uint mask) { return sub_group_shuffle_xor(x, mask); }     \
    OVERLOAD T intel_sub_group_shuffle_down(T current, T next, uint delta) {                              \
        uint size = get_max_sub_group_size(), from = SHUFFLE_LANE + delta;                                \
        T near = sub_group_shuffle(current, from), far = sub_group_shuffle(next, from - size);            \
        return from < size ? near : far;                                                                  \
    }                                                                                                     \
    OVERLOAD T intel_sub_group_shuffle_up(T previous, T current, uint delta) {                            \
        int size = get_max_sub_group_size(), from = SHUFFLE_LANE - delta;                                 \
        T near = sub_group_shuffle(current, from), far = sub_group_shuffle(previous, (uint)from + size);  \
        return from >= 0 ? near : far;                                                                    \
    }                                                                                                     \
    EACH_VECTOR(T, OF_ONE, intel_sub_group_shuffle) EACH_VECTOR(T, OF_ONE, intel_sub_group_shuffle_xor)   \
    EACH_VECTOR(T, OF_TWO, intel_sub_group_shuffle_down) EACH_VECTOR(T, OF_TWO, intel_sub_group_shuffle_up)
#define OF_ONE(T, N, name) \
    OVERLOAD T##N name(T##N x, uint n) { return (T##N)(name(LOW(N, x), n), name(HIGH(N, x), n)); }
#define OF_TWO(T, N, name)                                                               \
    OVERLOAD T##N name(T##N a, T##N b, uint n) {                                         \
        return (T##N)(name(LOW(N, a), LOW(N, b), n), name(HIGH(N, a), HIGH(N, b), n));   \
    }
EACH_TYPE(SHUFFLES)

// For 8 and 16 bits, the core functions have other names here.
#define ALIAS(T, name) OVERLOAD T intel_sub_group_##name(T x) { return sub_group_##name(x); }
#define ALIASES(T, operation) \
    ALIAS(T, reduce_##operation) ALIAS(T, scan_inclusive_##operation) ALIAS(T, scan_exclusive_##operation)
#define BROADCAST(T, N, ...) \
    OVERLOAD T##N intel_sub_group_broadcast(T##N x, uint from) { return sub_group_broadcast(x, from); }
#define NARROW(T) ALIASES(T, add) ALIASES(T, min) ALIASES(T, max) EACH_WIDTH(T, BROADCAST)
NARROW(char) NARROW(uchar) NARROW(short) NARROW(ushort)

// A byte outside the image is that of the nearest word inside it.
static uchar byte_at(global const uchar *row, long at, long length) {
    return row[clamp(at < 0 ? at & 3 : at >= length ? length - 4 + (at & 3) : at, 0L, length - 1)];
}

#define ELEMENTS(T)                                                                                    \
    static T read_##T(Image image, int2 place, int down) {                                             \
        long at = place.x + (long)(lane() * sizeof(T)), length = (long)image->width * image->pixel_bytes; \
        global const uchar *row =                                                                      \
            image->data + clamp((long)place.y + down, 0L, image->height - 1L) * image->row_pitch;      \
        T value = 0;                                                                                   \
        if (at >= 0 && at + (long)sizeof(T) <= length)                                                 \
            __builtin_memcpy(&value, row + at, sizeof(T));                                             \
        else                                                                                           \
            for (int byte = 0; byte < sizeof(T); byte++)                                               \
                value |= (T)byte_at(row, at + byte, length) << 8 * byte;                               \
        return value;                                                                                  \
    }                                                                                                  \
    static void write_##T(Image image, int2 place, int down, T value) {                                \
        long at = place.x + (long)(lane() * sizeof(T)), length = (long)image->width * image->pixel_bytes; \
        long y = (long)place.y + down;                                                                 \
        if (at >= 0 && at + (long)sizeof(T) <= length && y >= 0 && y < image->height)                  \
            __builtin_memcpy(image->data + y * image->row_pitch + at, &value, sizeof(T));              \
    }
EACH_UNSIGNED(ELEMENTS)

#define EACH_COMPONENT(T, N) _Pragma("unroll") for (int i = 0; i < vec_step(T##N); i++)
#define COMPONENT(N, x) BY_SHAPE(N, x, x[i])
#define OWN (lane() + (size_t)i * get_max_sub_group_size())

#define IMAGE_READ(T, N, suffix, access)                                                        \
    OVERLOAD T##N intel_sub_group_block_read##suffix##N(access image2d_t image, int2 place) {   \
        T##N data = 0;                                                                          \
        EACH_COMPONENT(T, N) COMPONENT(N, data) = read_##T(__bh_image_address(image), place, i); \
        return data;                                                                            \
    }
#define IMAGE_WRITE(T, N, suffix, access)                                                                 \
    OVERLOAD void intel_sub_group_block_write##suffix##N(access image2d_t image, int2 place, T##N data) { \
        EACH_COMPONENT(T, N) write_##T(__bh_image_address(image), place, i, COMPONENT(N, data));          \
    }
#define BLOCK(T, N, suffix)                                                             \
    OVERLOAD T##N intel_sub_group_block_read##suffix##N(const global T *block) {        \
        T##N data = 0;                                                                  \
        EACH_COMPONENT(T, N) COMPONENT(N, data) = block[OWN];                           \
        return data;                                                                    \
    }                                                                                   \
    OVERLOAD void intel_sub_group_block_write##suffix##N(global T *block, T##N data) {  \
        EACH_COMPONENT(T, N) block[OWN] = COMPONENT(N, data);                           \
    }                                                                                   \
    IMAGE_READ(T, N, suffix, read_only) IMAGE_READ(T, N, suffix, read_write)            \
    IMAGE_WRITE(T, N, suffix, write_only) IMAGE_WRITE(T, N, suffix, read_write)
#define BLOCKS(T, suffix) \
    BLOCK(T, , suffix) BLOCK(T, 2, suffix) BLOCK(T, 4, suffix) BLOCK(T, 8, suffix) BLOCK(T, 16, suffix)
BLOCKS(uint, ) BLOCKS(uchar, _uc) BLOCKS(ushort, _us) BLOCKS(uint, _ui) BLOCKS(ulong, _ul)
