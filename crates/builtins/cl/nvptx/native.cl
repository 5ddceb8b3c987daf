// `native_*` and `half_*`, as the hardware's approximations.
#include "hardware.h"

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
