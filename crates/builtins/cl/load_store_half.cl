// Loads and stores that convert from and to half.
#include "overloads.h"

// The aligned forms give a vector of three the room of four.
#define ALIGNED(N, p, offset) ((p) + (offset) * (N == 3 ? 4 : N))

#define LOAD(T, N, space)                                              \
    OVERLOAD T##N vload_half##N(size_t offset, const space half *p) {  \
        return CAST(T, N, vload##N(offset, p));                        \
    }                                                                  \
    OVERLOAD T##N vloada_half##N(size_t offset, const space half *p) { \
        return vload_half##N(0, ALIGNED(N, p, offset));                \
    }
#define LOADS(space)                                                                    \
    OVERLOAD float vload_half(size_t offset, const space half *p) { return p[offset]; } \
    EACH_VECTOR(float, LOAD, space)

#define STORE(T, N, space, mode)                                                \
    OVERLOAD void vstore_half##N##mode(T##N x, size_t offset, space half *p) {  \
        vstore##N(convert_half##N##mode(x), offset, p);                         \
    }                                                                           \
    OVERLOAD void vstorea_half##N##mode(T##N x, size_t offset, space half *p) { \
        vstore##N(convert_half##N##mode(x), 0, ALIGNED(N, p, offset));          \
    }
#define STORES(T, space, mode)                                           \
    OVERLOAD void vstore_half##mode(T x, size_t offset, space half *p) { \
        p[offset] = convert_half##mode(x);                               \
    }                                                                    \
    EACH_VECTOR(T, STORE, space, mode)
#define EACH_MODE(T, space)                                          \
    STORES(T, space, ) STORES(T, space, _rte) STORES(T, space, _rtz) \
    STORES(T, space, _rtp) STORES(T, space, _rtn)
#define LOADS_AND_STORES(space) LOADS(space) EACH_MODE(float, space) EACH_MODE(double, space)

LOADS(constant)
LOADS_AND_STORES(global)
LOADS_AND_STORES(local)
LOADS_AND_STORES(private)
LOADS_AND_STORES(generic)
