// fmod, remainder and remquo, which are exact.

// Quotients below this are found by one division.
#ifndef OWN_FLOATS
#define SHORT_QUOTIENT power_of_two(FRACTION_BITS - 1)
#define generous_quotient(x, y) ((x) / (y))
#endif
// remquo gives seven bits of the quotient.
#define QUOTIENT_PERIOD 128

typedef struct {
    real quotient, rest;
} Division;

// The rounded quotient is at most 1 too large, and the rest is representable either way.
static Division divide_short(real x, real y) {
    real quotient = whole_part(generous_quotient(x, y)), rest = __builtin_elementwise_fma(-quotient, y, x);
    rest = quotient == 0 ? x : rest;
    return (Division){rest < 0 ? quotient - 1 : quotient, rest < 0 ? rest + y : rest};
}

// x modulo y by long division, for finite positive numbers.
OUT_OF_LINE static real modulo_long(real x, real y) {
    real step = y;
    while (step * SHORT_QUOTIENT <= x) step *= SHORT_QUOTIENT;
    for (; step >= y; step /= SHORT_QUOTIENT) x = divide_short(x, step).rest;
    return x;
}

// Divides the magnitudes. The quotient is right modulo QUOTIENT_PERIOD.
static Division divide_magnitudes(real x, real y) {
    x = magnitude(x), y = magnitude(y);
#ifdef FOR_GPU
    if (x < y) return (Division){0, x};
#endif
    if (UNLIKELY((x >= y * SHORT_QUOTIENT) & (x < INFINITY) & (y > 0))) x = modulo_long(x, y * QUOTIENT_PERIOD);
    return divide_short(x, y);
}

OVERLOAD real fmod(real x, real y) { return with_sign_of(divide_magnitudes(x, y).rest, x); }

OVERLOAD real remquo(real x, real y, private int *low_bits) {
    Division division = divide_magnitudes(x, y);
    int quotient = to_bits(division.quotient + ROUNDER) % QUOTIENT_PERIOD;
    real rest = division.rest, shortfall = magnitude(y) - rest;
    bool round_up = (rest > shortfall) | ((rest == shortfall) & quotient);
    quotient = is_nan(rest) ? 0 : (quotient + round_up) & (QUOTIENT_PERIOD - 1);
    *low_bits = has_sign(x) == has_sign(y) ? quotient : -quotient;
    return flip_sign(round_up ? -shortfall : rest, to_bits(x));
}

OVERLOAD real remainder(real x, real y) {
    int low_bits;
    return remquo(x, y, &low_bits);
}
