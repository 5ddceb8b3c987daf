// The hyperbolic functions and their inverses.

// (e^|x| + sign e^-|x|) / 2, by the addition theorems at |x| = n log 2 + r.
static real mean_of_exponentials(real x, real sign) {
    x = at_most(magnitude(x), (EXP2_HIGHEST + 1) * LN2);
    Exponent n = nearest_exponent(x, LOG2_E);
    real r = minus_ln2_times(x, n.value), z = r * r;
    real sinh_r = mul_add(r * z, sinh_tail(z), r), cosh_r_excess = z * cosh_tail(z);
    // Doublings past the first few change nothing but the exponent, and are left to the end.
    real doublings = at_most(n.value, FRACTION_BITS);
    real up = power_from(nearest_exponent(doublings, 1), -1);
    real down = sign * power_from(nearest_exponent(doublings, -1), -1);
    real mean = (up + down) + mul_add(sinh_r, up - down, cosh_r_excess * (up + down));
    return mean * power_from(nearest_exponent(n.value - doublings, 1), 0);
}

#ifndef FOR_GPU
OVERLOAD real sinh(real x) { return with_sign_of(mean_of_exponentials(x, -1), x); }
#endif

#ifndef OWN_FLOATS
OVERLOAD real cosh(real x) { return mean_of_exponentials(x, 1); }

OVERLOAD real tanh(real x) {
    real twice = at_most(2 * magnitude(x), EXP_SWAMPS_ONE);
    Exponent n = nearest_exponent(twice, LOG2_E);
    real power = power_from(n, 0);
    real grown = mul_add(power, expm1_near_zero(minus_ln2_times(twice, n.value)), power - 1);
    return with_sign_of(grown / (grown + 2), x);
}
#endif

// From here up, asinh x and acosh x are log 2x, and x^2 may overflow.
#define DWARFS_ONE (1 / EPSILON)

OVERLOAD real asinh(real x) {
    real size = magnitude(x), square = size * size;
    real excess = size + square / (1 + square_root(1 + square));
    bool large = size > DWARFS_ONE;
    return with_sign_of(log1p_doubled(large ? size : excess, large), x);
}

OVERLOAD real acosh(real x) {
    real t = x < 1 ? NAN : x - 1, excess = t + square_root(mul_add(t, t, 2 * t));
    bool large = x > DWARFS_ONE;
    return log1p_doubled(large ? t : excess, large);
}

OVERLOAD real atanh(real x) {
    real size = magnitude(x);
    return with_sign_of(R(0.5) * log1p_doubled(2 * (size / (1 - size)), 0), x);
}
