// Copies between local and global memory. Each work-item does its share at once, and the wait is a barrier.
#include "group.h"

#define COPY_LOOP(to, from)                                               \
    for (size_t i = __bh_local_linear_id(); i < count; i += group_size()) \
        to = from;                                                        \
    return event;

#define COPIES(T, N)                                                                                      \
    OVERLOAD event_t async_work_group_strided_copy(local T##N *to, const global T##N *from, size_t count, \
                                                   size_t stride, event_t event) {                        \
        COPY_LOOP(((local ROOM(T, N) *)to)[i], ((const global ROOM(T, N) *)from)[i * stride])             \
    }                                                                                                     \
    OVERLOAD event_t async_work_group_strided_copy(global T##N *to, const local T##N *from, size_t count, \
                                                   size_t stride, event_t event) {                        \
        COPY_LOOP(((global ROOM(T, N) *)to)[i * stride], ((const local ROOM(T, N) *)from)[i])             \
    }                                                                                                     \
    DENSE(T, N, local, global)                                                                            \
    DENSE(T, N, global, local)                                                                            \
    OVERLOAD void prefetch(const global T##N *p, size_t count) {}

// Element by element, so that neighbouring work-items touch neighbouring memory.
#define DENSE(T, N, to_space, from_space)                                                                \
    OVERLOAD event_t async_work_group_copy(to_space T##N *to, const from_space T##N *from, size_t count, \
                                           event_t event) {                                              \
        return async_work_group_strided_copy((to_space T *)to, (const from_space T *)from,               \
                                             count * (sizeof(T##N) / sizeof(T)), 1, event);              \
    }

// A vector of three is copied as one of four.
#define ROOM(T, N) room_##T##N
#define SAME_ROOM(T, N) typedef T##N ROOM(T, N);
#define ROOMS(T) \
    SAME_ROOM(T, ) SAME_ROOM(T, 2) SAME_ROOM(T, 4) SAME_ROOM(T, 8) SAME_ROOM(T, 16) typedef T##4 ROOM(T, 3);
EACH_TYPE(ROOMS)

EACH_TYPE(EACH_WIDTH, COPIES)

OVERLOAD void wait_group_events(int count, private event_t *events) { __bh_barrier(); }
OVERLOAD void wait_group_events(int count, generic event_t *events) { __bh_barrier(); }

OVERLOAD void async_work_group_copy_fence(cl_mem_fence_flags flags) { __bh_barrier(); }

// Offsets, lengths and areas count elements.
#define BOXES(to_space, from_space)                                                                              \
    OVERLOAD event_t async_work_group_copy_3D3D(                                                                 \
        to_space void *to, size_t to_offset, const from_space void *from, size_t from_offset, size_t bytes,      \
        size_t width, size_t lines, size_t planes, size_t from_line, size_t from_plane, size_t to_line,          \
        size_t to_plane, event_t event) {                                                                        \
        for (size_t z = 0; z < planes; z++)                                                                      \
            for (size_t y = 0; y < lines; y++)                                                                   \
                async_work_group_copy(                                                                           \
                    (to_space uchar *)to + (to_offset + z * to_plane + y * to_line) * bytes,                     \
                    (const from_space uchar *)from + (from_offset + z * from_plane + y * from_line) * bytes,     \
                    width * bytes, event);                                                                       \
        return event;                                                                                            \
    }                                                                                                            \
    OVERLOAD event_t async_work_group_copy_2D2D(                                                                 \
        to_space void *to, size_t to_offset, const from_space void *from, size_t from_offset, size_t bytes,      \
        size_t width, size_t lines, size_t from_line, size_t to_line, event_t event) {                           \
        return async_work_group_copy_3D3D(to, to_offset, from, from_offset, bytes, width, lines, 1, from_line,   \
                                          0, to_line, 0, event);                                                 \
    }
BOXES(local, global)
BOXES(global, local)
