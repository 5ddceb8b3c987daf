// The true value of each math function, from the C library, in a type `wide` that has bits to spare.
// `NAMED` keeps the functions for one such type apart from those for another.

// |x| is reduced exactly, so that zeros and poles are met exactly.
static wide NAMED(sinpi)(wide x) {
    wide turns = fmod(fabs(x), 2), sign = copysign(1, x);
    if (turns == 0 || turns == 1) return sign * 0;
    if (turns > 1) turns -= 1, sign = -sign;
    return sign * sin((wide)PI * fmin(turns, 1 - turns));
}

static wide NAMED(cospi)(wide x) {
    wide turns = fmod(fabs(x), 2);
    return sin((wide)PI * (0.5 - fmin(turns, 2 - turns)));
}

static wide NAMED(powr)(wide x, wide y) {
    bool undefined = x < 0 || isnan(x) || isnan(y) || (x == 1 && isinf(y));
    return undefined || (y == 0 && (x == 0 || isinf(x))) ? NAN : pow(fabs(x), y);
}

static wide NAMED(rootn)(wide x, int n) {
    if (n == 0 || (x < 0 && n % 2 == 0)) return NAN;
    return copysign(pow(fabs(x), 1 / (wide)n), n % 2 ? x : 1);
}

// The C library gives only three bits of the quotient.
static wide NAMED(quotient)(wide x, wide y) {
    if (isnan(remainder(x, y)) || isinf(y)) return 0;
    long double rest = fmodl(fabs(x), 128.0L * fabs(y));
    int quotient = (int)roundl((rest - remainderl(rest, fabs(y))) / fabs(y)) % 128;
    return !signbit(x) == !signbit(y) ? quotient : -quotient;
}

static wide NAMED(fract)(wide x, const Format *format) {
    if (x == 0 || isinf(x)) return copysign(0, x);
    return isnan(x) ? x : fmin(x - floor(x), 1 - ldexp((wide)1, -format->digits));
}

static wide NAMED(unit_in_last_place)(wide x, const Format *format) {
    int exponent = x == 0 ? INT_MIN : ilogb(x), least = 1 - format->max_exponent;
    return ldexp((wide)1, (exponent < least ? least : exponent) + 1 - format->digits);
}

static wide NAMED(nextafter)(wide x, wide y, const Format *format) {
    if (isnan(x) || isnan(y)) return NAN;
    if (x == y) return y;
    if (isinf(x)) x = copysign(ldexp((wide)1, format->max_exponent + 1), x), y = 0;
    wide step = NAMED(unit_in_last_place)(nextafter(x, y), format), next = x + (x < y ? step : -step);
    return next == 0 ? copysign(0, x) : next;
}

#define DEFINE(name, value) \
    static wide NAMED(true_##name)(wide x, wide y, wide z, const Format *format) { return value; }
#include "values.h"
#undef DEFINE

// Infinity counts as the number after the largest finite one.
static double NAMED(error)(wide got, wide truth, const Format *format) {
    if (isnan(got) || isnan(truth)) return isnan(got) && isnan(truth) ? 0 : INFINITY;
    if (truth == 0 || isinf(truth)) return got == truth && !signbit(got) == !signbit(truth) ? 0 : INFINITY;
    if (!signbit(got) != !signbit(truth)) return INFINITY;
    if (fabs(truth) > 1e4 || isinf(got)) {
        wide overflow = ldexp((wide)1, format->max_exponent + 1);
        got = fmin(fabs(got), overflow), truth = fmin(fabs(truth), overflow);
    }
    return fabs(got - truth) / NAMED(unit_in_last_place)(truth, format);
}
