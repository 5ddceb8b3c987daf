// The math functions in single precision, on the hardware's approximations where those keep to the specification's bounds.
#include "hardware.h"

#define OWN_FLOATS
#define rough_quotient near_quotient
#define rough_inverse quick_inverse
// Never too small, and at most 1 too large below 2^20.
#define generous_quotient(x, y) (near_quotient(x, y) * (1 + 0x1p-21f))
#define SHORT_QUOTIENT 0x1p19f
#define rough_root quick_sqrt

#include "math/float.h"

#include "math/functions.h"

OVERLOAD float exp2(float x) { return near_exp2(x); }
OVERLOAD float rsqrt(float x) { return near_rsqrt(x); }

// e^x = 2^n 2^r. Where n is at its limit, r takes the result on to the subnormal numbers and to infinity.
OVERLOAD float exp(float x) {
    // Adding this rounds to an integer, and leaves a biased exponent in the low bits.
    const float rounder = 0x1.8p23f + 127, log2_e_rest = M_LOG2E - M_LOG2E_F;
    float sum = fma(saturated(fma(x, M_LOG2E_F / 253, 126.0f / 253)), 253.0f, rounder - 126);
    float r = fma(x, log2_e_rest, fma(x, M_LOG2E_F, rounder - sum));
    return quick_exp2(r) * as_float(as_uint(sum) << 23);
}

OVERLOAD float log10(float x) {
    Factored factored = factor(x);
    float f = factored.m - 1, natural = fma(f * f, log1p_tail(f), f);
    // Two positive parts make it exact at the powers of ten, and let an infinite exponent through.
    return fma(factored.e, LOG10_2 - 0x1p-25f, fma(factored.e, (float)(M_LN2 / M_LN10 - (LOG10_2 - 0x1p-25f)), natural * LOG10_E_1));
}

OVERLOAD float cbrt(float x) {
    float size = fabs(x), root = quick_exp2(near_log2(size) * (1 / 3.0f));
    root = fma(fma(size, quick_inverse(root * root), -root), 1 / 3.0f, root);
    return x + x == x ? x : copysign(root, x);
}

OVERLOAD float hypot(float x, float y) {
    uint greater = max(as_uint(fabs(x)), as_uint(fabs(y))), lesser = min(as_uint(fabs(x)), as_uint(fabs(y)));
    // Both factors are normal, and the scaled squares neither overflow nor lose bits that count.
    uint exponent = greater & 0x7e000000;
    float factor = as_float(0x7e800000 - exponent), a = as_float(greater) * factor, b = as_float(lesser) * factor;
    float result = quick_sqrt(fma(a, a, b * b)) * as_float(exponent | 0x00800000);
    return as_float(lesser) == INFINITY ? INFINITY : result;
}

OVERLOAD float tan(float x) {
    Angle angle = from_radians(x);
    float z = angle.r * angle.r, near = fma(angle.r * z, tan_tail(z), angle.r);
    return flip_sign(angle.quadrant & 1 ? -quick_inverse(near) : near, to_bits(x));
}

// e^|x| / 2, which is finite wherever sinh and cosh are.
static float halved_exp(float x) {
    const float rounder = 0x1.8p23f + 126, log2_e_rest = M_LOG2E - M_LOG2E_F;
    float size = fabs(x), sum = fmin(size * M_LOG2E_F, 128.0f) + rounder;
    float r = fma(size, log2_e_rest, fma(size, M_LOG2E_F, rounder - sum));
    return quick_exp2(r) * as_float(as_uint(sum) << 23);
}

OVERLOAD float cosh(float x) {
    float rising = halved_exp(x);
    return fma(quick_inverse(rising), 0.25f, rising);
}

OVERLOAD float sinh(float x) {
    if (fabs(x) < 1) {
        float z = x * x;
        return fma(x * z, fma(fma(fma(z, 1 / 362880.0f, 1 / 5040.0f), z, 1 / 120.0f), z, 1 / 6.0f), x);
    }
    float rising = halved_exp(x);
    return copysign(fma(quick_inverse(rising), -0.25f, rising), x);
}

OVERLOAD float tanh(float x) {
    float z = x * x, far = fma(quick_inverse(quick_exp2(fabs(x) * (2 * LOG2_E)) + 1), -2.0f, 1.0f);
    return copysign(fabs(x) < TANH_REACH ? fma(x * z, tanh_tail(z), x) : far, x);
}

OVERLOAD float smoothstep(float from, float to, float x) {
    float t = saturated(near_quotient(x - from, to - from));
    return t * t * fma(t, -2.0f, 3.0f);
}

#define SMOOTHSTEP(T, N)                                                                               \
    OVERLOAD T##N smoothstep(T##N from, T##N to, T##N x) {                                             \
        return (T##N)(smoothstep(LOW(N, from), LOW(N, to), LOW(N, x)), smoothstep(HIGH(N, from), HIGH(N, to), HIGH(N, x))); \
    }
EACH_VECTOR(float, SMOOTHSTEP)
