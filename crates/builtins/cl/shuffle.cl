// `shuffle` and `shuffle2`, from `M` elements to `N`.
#include "overloads.h"

#define PAIR(T, M)                                                 \
    OVERLOAD T##2 shuffle(T##M x, UNSIGNED(T, 2) mask) {           \
        return (T##2)(x[mask.s0 & (M - 1)], x[mask.s1 & (M - 1)]); \
    }
#define BY_HALVES(T, M, N)                                       \
    OVERLOAD T##N shuffle(T##M x, UNSIGNED(T, N) mask) {         \
        return (T##N)(shuffle(x, mask.lo), shuffle(x, mask.hi)); \
    }
#define OF_TWO(T, M, N)                                                                             \
    OVERLOAD T##N shuffle2(T##M x, T##M y, UNSIGNED(T, N) mask) {                                   \
        return (mask & (UNSIGNED(T, ))M) == (UNSIGNED(T, ))0 ? shuffle(x, mask) : shuffle(y, mask); \
    }

#define FROM(T, M)                                                       \
    PAIR(T, M) BY_HALVES(T, M, 4) BY_HALVES(T, M, 8) BY_HALVES(T, M, 16) \
    OF_TWO(T, M, 2) OF_TWO(T, M, 4) OF_TWO(T, M, 8) OF_TWO(T, M, 16)

EACH_TYPE(FROM, 2)
EACH_TYPE(FROM, 4)
EACH_TYPE(FROM, 8)
EACH_TYPE(FROM, 16)
