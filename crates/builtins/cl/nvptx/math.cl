// Functions on the hardware's approximations, where those keep to the specification's bounds.
#include "hardware.h"

OVERLOAD float exp2(float x) { return near_exp2(x); }
OVERLOAD float rsqrt(float x) { return near_rsqrt(x); }
OVERLOAD double rsqrt(double x) { return near_double_rsqrt(x); }

// e^x = 2^n 2^r. Where n is at its limit, r takes the result on to the subnormal numbers and to infinity.
OVERLOAD float exp(float x) {
    // Adding this rounds to an integer, and leaves a biased exponent in the low bits.
    const float rounder = 0x1.8p23f + 127, log2_e_rest = M_LOG2E - M_LOG2E_F;
    float sum = clamp(x * M_LOG2E_F, -126.0f, 127.0f) + rounder;
    float r = fma(x, log2_e_rest, fma(x, M_LOG2E_F, rounder - sum));
    return quick_exp2(r) * as_float(as_uint(sum) << 23);
}

OVERLOAD float native_exp2(float x) { return quick_exp2(x); }
OVERLOAD float native_exp(float x) { return quick_exp2(x * M_LOG2E_F); }
OVERLOAD float native_exp10(float x) { return quick_exp2(x * (float)(M_LN10 / M_LN2)); }
OVERLOAD float native_log2(float x) { return quick_log2(x); }
OVERLOAD float native_log(float x) { return quick_log2(x) * M_LN2_F; }
OVERLOAD float native_log10(float x) { return quick_log2(x) * (float)(M_LN2 / M_LN10); }
OVERLOAD float native_powr(float x, float y) { return quick_exp2(y * quick_log2(x)); }
OVERLOAD float native_sin(float x) { return quick_sin(x); }
OVERLOAD float native_cos(float x) { return quick_cos(x); }
OVERLOAD float native_tan(float x) { return quick_quotient(quick_sin(x), quick_cos(x)); }
OVERLOAD float native_rsqrt(float x) { return quick_rsqrt(x); }
OVERLOAD float native_sqrt(float x) { return quick_sqrt(x); }
OVERLOAD float native_recip(float x) { return quick_quotient(1, x); }
OVERLOAD float native_divide(float x, float y) { return quick_quotient(x, y); }
SPLIT1(float, native_sqrt, float)
SPLIT1(float, native_recip, float)
SPLIT2(float, native_divide, float, float)

OVERLOAD float half_sqrt(float x) { return near_sqrt(x); }
OVERLOAD float half_recip(float x) { return near_quotient(1, x); }
OVERLOAD float half_divide(float x, float y) { return near_quotient(x, y); }
SPLIT1(float, half_sqrt, float)
SPLIT1(float, half_recip, float)
SPLIT2(float, half_divide, float, float)
