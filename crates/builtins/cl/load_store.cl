// `vloadn` and `vstoren`: one access, with the alignment of an element.
#include "overloads.h"

#define EACH_POWER_OF_TWO(T, M, ...) \
    M(T, 2, ##__VA_ARGS__) M(T, 4, ##__VA_ARGS__) M(T, 8, ##__VA_ARGS__) M(T, 16, ##__VA_ARGS__)

#define UNALIGNED(T, N) typedef T##N __attribute__((aligned(sizeof(T)))) unaligned_##T##N;
EACH_TYPE(EACH_POWER_OF_TWO, UNALIGNED)

#define LOAD(T, N, space)                                     \
    OVERLOAD T##N vload##N(size_t offset, const space T *p) { \
        return ((const space unaligned_##T##N *)p)[offset];   \
    }
#define STORE(T, N, space) \
    OVERLOAD void vstore##N(T##N x, size_t offset, space T *p) { ((space unaligned_##T##N *)p)[offset] = x; }

// An access to one of the language's own vectors of three may touch a fourth element.
#define LOADS(T, space)                                     \
    EACH_POWER_OF_TWO(T, LOAD, space)                       \
    OVERLOAD T##3 vload3(size_t offset, const space T *p) { \
        p += 3 * offset;                                    \
        return (T##3)(p[0], p[1], p[2]);                    \
    }
#define LOADS_AND_STORES(T, space)                             \
    LOADS(T, space)                                            \
    EACH_POWER_OF_TWO(T, STORE, space)                         \
    OVERLOAD void vstore3(T##3 x, size_t offset, space T *p) { \
        p += 3 * offset;                                       \
        p[0] = x.s0, p[1] = x.s1, p[2] = x.s2;                 \
    }

EACH_TYPE(LOADS, constant)
EACH_TYPE(LOADS_AND_STORES, global)
EACH_TYPE(LOADS_AND_STORES, local)
EACH_TYPE(LOADS_AND_STORES, private)
EACH_TYPE(LOADS_AND_STORES, generic)
