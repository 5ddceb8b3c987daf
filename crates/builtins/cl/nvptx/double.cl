// The math functions in double precision.
#include "hardware.h"

static double rough_inverse(double x) {
    double y = quick_double_inverse(x), e = fma(-x, y, 1.0);
    return fma(y, fma(e, e, e), y);
}

#include "math/double.h"

#include "math/functions.h"

OVERLOAD double rsqrt(double x) { return near_double_rsqrt(x); }

// Where the result is normal, n only has to be added to its exponent.
OVERLOAD double exp(double x) {
    double sum = fma(x, LOG2_E, ROUNDER), r = minus_ln2_times(x, sum - ROUNDER);
    double power = fma(fma(exp_tail(r), r, 1.0), r, 1.0);
    int n = as_int2(sum).lo;
    // As a float, the upper word compares in the same way, and at twice the rate.
    bool is_ordinary = fabs(as_float2(x).hi) < as_float((uint)(as_ulong(708.0) >> 32));
    if (__builtin_expect(is_ordinary, 1))
        return as_double((uint2)(as_uint2(power).lo, as_uint2(power).hi + ((uint)n << 20)));
    if (magnitude(x) < 750)
        return power * power_of_two(n / 2) * power_of_two(n - n / 2);
    return x < 0 ? 0 : x + INFINITY;
}

// With r near m^(-1/3), t = m r^2 and e = 1 - t r, the root is t (1 - e)^(-2/3).
OVERLOAD double cbrt(double x) {
    double size = magnitude(x);
    uint bias = MAX_EXPONENT / 3;
    if (UNLIKELY(!is_positive_normal(size))) {
        if (!(size > 0 && size < INFINITY))
            return x;
        size *= 0x1p54, bias += 18;
    }
    uint2 words = as_uint2(size);
    uint third = (words.hi >> 20) / 3;
    double m = as_double((uint2)(words.lo, words.hi - ((3 * third - MAX_EXPONENT) << 20)));
    double r = quick_exp2(quick_log2((float)m) * (-1 / 3.0f)), t = m * (r * r), e = fma(-t, r, 1.0);
    words = as_uint2(fma(t, e * fma(e, 5 / 9.0, 2 / 3.0), t));
    return as_double((uint2)(words.lo, (words.hi + ((third - bias) << 20)) | (as_uint2(x).hi & 1u << 31)));
}

OVERLOAD double tan(double x) { return sin(x) * rough_inverse(cos(x)); }

OVERLOAD double atan(double x) {
    double size = magnitude(x), t = size;
    if (size > 1)
        t = rough_inverse(at_most(size, 0x1p100));
    double z = t * t, angle = fma(t * z, atan_tail(z), t);
    if (size >= 1)
        angle = size == 1 ? PI / 4 : PI / 2 - (angle - HALF_PI_2);
    return with_sign_of(angle, x);
}

OVERLOAD double sinh(double x) {
    if (!(magnitude(x) < 1))
        return with_sign_of(mean_of_exponentials(x, -1), x);
    double z = x * x, tail = 1 / 355687428096000.0;
    tail = fma(fma(fma(tail, z, 1 / 1307674368000.0), z, 1 / 6227020800.0), z, 1 / 39916800.0);
    tail = fma(fma(fma(fma(tail, z, 1 / 362880.0), z, 1 / 5040.0), z, 1 / 120.0), z, 1 / 6.0);
    return fma(x * z, tail, x);
}
