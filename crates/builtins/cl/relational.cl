// Relational functions. The language's comparisons already give 1 for scalars and -1 for vectors.
#include "overloads.h"

#define TRUTH(T, N) BY_SHAPE(N, int, SIGNED(T, N))
#define MAGNITUDE(x) __builtin_elementwise_abs(x)

#define TESTS(T, N, least_normal)                                                    \
    OVERLOAD TRUTH(T, N) isequal(T##N x, T##N y) { return x == y; }                  \
    OVERLOAD TRUTH(T, N) isnotequal(T##N x, T##N y) { return x != y; }               \
    OVERLOAD TRUTH(T, N) isgreater(T##N x, T##N y) { return x > y; }                 \
    OVERLOAD TRUTH(T, N) isgreaterequal(T##N x, T##N y) { return x >= y; }           \
    OVERLOAD TRUTH(T, N) isless(T##N x, T##N y) { return x < y; }                    \
    OVERLOAD TRUTH(T, N) islessequal(T##N x, T##N y) { return x <= y; }              \
    OVERLOAD TRUTH(T, N) islessgreater(T##N x, T##N y) { return (x < y) | (x > y); } \
    OVERLOAD TRUTH(T, N) isordered(T##N x, T##N y) { return (x == x) & (y == y); }   \
    OVERLOAD TRUTH(T, N) isunordered(T##N x, T##N y) { return (x != x) | (y != y); } \
    OVERLOAD TRUTH(T, N) isnan(T##N x) { return x != x; }                            \
    OVERLOAD TRUTH(T, N) isinf(T##N x) { return MAGNITUDE(x) == (T)INFINITY; }       \
    OVERLOAD TRUTH(T, N) isfinite(T##N x) { return MAGNITUDE(x) < (T)INFINITY; }     \
    OVERLOAD TRUTH(T, N) isnormal(T##N x) {                                          \
        return (MAGNITUDE(x) >= least_normal) & (MAGNITUDE(x) < (T)INFINITY);        \
    }                                                                                \
    OVERLOAD TRUTH(T, N) signbit(T##N x) { return AS(SIGNED(T, N), x) < (SIGNED(T, ))0; }
EACH_WIDTH(half, TESTS, HALF_MIN)
EACH_WIDTH(float, TESTS, FLT_MIN)
EACH_WIDTH(double, TESTS, DBL_MIN)

#define SIGN_BITS(T, name, op)                                       \
    OVERLOAD int name(T x) { return x < 0; }                         \
    OVERLOAD int name(T##2 x) { return (x.s0 op x.s1) < 0; }         \
    OVERLOAD int name(T##3 x) { return (x.s0 op x.s1 op x.s2) < 0; } \
    OVERLOAD int name(T##4 x) { return name(x.lo op x.hi); }         \
    OVERLOAD int name(T##8 x) { return name(x.lo op x.hi); }         \
    OVERLOAD int name(T##16 x) { return name(x.lo op x.hi); }
EACH_SIGNED(SIGN_BITS, any, |)
EACH_SIGNED(SIGN_BITS, all, &)

#define SELECTS(T, N)                                                                                        \
    OVERLOAD T##N select(T##N a, T##N b, SIGNED(T, N) c) { return c ? b : a; }                               \
    OVERLOAD T##N select(T##N a, T##N b, UNSIGNED(T, N) c) { return AS(SIGNED(T, N), c) ? b : a; }           \
    OVERLOAD T##N bitselect(T##N a, T##N b, T##N c) {                                                        \
        UNSIGNED(T, N) mask = AS(UNSIGNED(T, N), c);                                                         \
        return AS(T##N, (UNSIGNED(T, N))((AS(UNSIGNED(T, N), a) & ~mask) | (AS(UNSIGNED(T, N), b) & mask))); \
    }
EACH_TYPE(EACH_WIDTH, SELECTS)
