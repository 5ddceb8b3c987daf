// The math functions in double precision.
#include "hardware.h"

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
