// What the compiler calls in place of float functions under `-cl-unsafe-math-optimizations`, whose bounds these keep to.
#include "hardware.h"

#define OF_ONE(name, value)                                       \
    OVERLOAD float __bh_relaxed_##name(float x) { return value; } \
    SPLIT1(float, __bh_relaxed_##name, float)
#define OF_TWO(name, value)                                                \
    OVERLOAD float __bh_relaxed_##name(float x, float y) { return value; } \
    SPLIT2(float, __bh_relaxed_##name, float, float)

OF_ONE(sqrt, near_sqrt(x))
OF_ONE(sin, quick_sin(x))
OF_ONE(cos, quick_cos(x))
OF_ONE(tan, near_quotient(quick_sin(x), quick_cos(x)))
OF_ONE(exp, near_exp2(x * M_LOG2E_F))
OF_ONE(exp10, near_exp2(x * (float)(M_LN10 / M_LN2)))
OF_ONE(log, near_log2(x) * M_LN2_F)
OF_ONE(log2, near_log2(x))
OF_TWO(powr, near_exp2(y * near_log2(x)))

static float power(float x, float y) {
    float size = __bh_relaxed_powr(fabs(x), y);
    bool is_odd = trunc(0.5f * y) * 2 != y;
    return y == 0 ? 1 : y == 2 ? x * x : x < 0 && is_odd ? -size : size;
}
OF_TWO(pow, power(x, y))
