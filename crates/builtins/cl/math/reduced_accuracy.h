// native_* and half_*. Most of the full functions are too short for a coarser one to gain anything.

#define BOTH(DEFINE, ...) DEFINE(native_, __VA_ARGS__) DEFINE(half_, __VA_ARGS__)
#define OF_ONE(prefix, name, value)                       \
    OVERLOAD float prefix##name(float x) { return value; } \
    SPLIT1(float, prefix##name, float)
#define OF_TWO(prefix, name, value)                                \
    OVERLOAD float prefix##name(float x, float y) { return value; } \
    SPLIT2(float, prefix##name, float, float)

BOTH(OF_ONE, cos, cos(x))
BOTH(OF_ONE, sin, sin(x))
BOTH(OF_ONE, tan, tan(x))
BOTH(OF_ONE, exp, exp(x))
BOTH(OF_ONE, exp2, exp2(x))
BOTH(OF_ONE, exp10, exp10(x))
BOTH(OF_ONE, log, log(x))
BOTH(OF_ONE, log2, log2(x))
BOTH(OF_ONE, log10, log(x) * LOG10_E_1)
BOTH(OF_ONE, rsqrt, rsqrt(x))
BOTH(OF_TWO, powr, exp2(y * log2(x)))

#define ELEMENTWISE(T, N, prefix)                              \
    OVERLOAD T##N prefix##recip(T##N x) { return 1 / x; }      \
    OVERLOAD T##N prefix##sqrt(T##N x) { return sqrt(x); }     \
    OVERLOAD T##N prefix##divide(T##N x, T##N y) { return x / y; }

EACH_WIDTH(float, ELEMENTWISE, native_)
EACH_WIDTH(float, ELEMENTWISE, half_)
