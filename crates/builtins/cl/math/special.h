// The error and gamma functions.

// Past the end of the approximation's range, the product goes on growing and is cut off.
OVERLOAD real erf(real x) { return between(x * erf_ratio(at_most(x * x, ERF_IS_ONE * ERF_IS_ONE)), -1, 1); }

OVERLOAD real erfc(real x) {
    real size = at_most(magnitude(x), ERFC_IS_ZERO);
    real result = exp_of_pair(exact_product(-size, size)) * erfc_ratio(size);
    return x < 0 ? 2 - result : result;
}

// For |x| below STIRLING_FROM, gamma(x) follows from gamma(1 + t), where t = x - rint(x), by recurrence.
typedef struct {
    // 1 / gamma(1 + t) - 1
    real excess;
    // The factors between the two, each of them exact. They divide if `inverted`.
    real product;
    bool inverted;
} Recurrence;

static Recurrence gamma_recurrence(real x) {
    real n = nearest_integer(x), t = x - n;
    Recurrence found = {t * reciprocal_gamma_tail(t), n > 0 ? 1 : x, n <= 0};
    for (; n > 1; n--) found.product *= t + (n - 1);
    for (; n < 0; n++) found.product *= t + (n + 1);
    return found;
}

// log gamma(x) - (x - 1/2) log x + x
static real stirling_rest(real x) {
    real inverse = 1 / x;
    return mul_add(inverse, stirling_tail(inverse * inverse), LOG_SQRT_TWO_PI);
}

static bool is_pole(real x) { return x <= 0 && whole_part(x) == x; }

// gamma(x) gamma(-x)
static real reflection(real x) { return -PI / (x * sinpi(x)); }

OVERLOAD real tgamma(real x) {
    if (x < 0 && is_pole(x)) return NAN;
    if (magnitude(x) < STIRLING_FROM) {
        Recurrence near = gamma_recurrence(x);
        real reciprocal = 1 + near.excess;
        return near.inverted ? 1 / (reciprocal * near.product) : near.product / reciprocal;
    }
    // The result has overflowed or vanished well before this limit.
    real size = at_most(magnitude(x), REAL_BITS == 32 ? 50 : 200);
    Pair logarithm = log_as_pair(size);
    Pair product = times(ordered_sum(logarithm.high, logarithm.low), size - R(0.5));
    Pair lessened = ordered_sum(product.high, -size), sum = ordered_sum(lessened.high, stirling_rest(size));
    // Only the square root of gamma(|x|) is sure to be in range.
    real exponent = with_sign_of(R(0.5), x);
    real root = exp_of_pair((Pair){exponent * sum.high, exponent * (product.low + lessened.low + sum.low)});
    return (x < 0 ? root * reflection(x) : root) * root;
}

OVERLOAD real lgamma(real x) {
    real size = magnitude(x);
    if (is_pole(x) || size == INFINITY) return INFINITY;
    if (size < STIRLING_FROM) {
        Recurrence near = gamma_recurrence(x);
        real t = x - nearest_integer(x);
        // Starting from gamma(1 + t), the terms would nearly cancel around the zero at 2.
        bool from_two = x >= R(1.5);
        real logarithm = log(magnitude(near.product) / (from_two ? 1 + t : 1));
        real start = from_two ? t * log_gamma_slope(t) : -log1p(near.excess);
        return start + (near.inverted ? -logarithm : logarithm);
    }
    real result = mul_add(size - R(0.5), log(size) - 1, stirling_rest(size) - R(0.5));
    return x < 0 ? log(magnitude(reflection(x))) - result : result;
}

OVERLOAD real lgamma_r(real x, private int *sign) {
    bool negative = (x < 0) & (round_down(R(0.5) * round_down(x)) * 2 != round_down(x));
    *sign = is_pole(x) ? 0 : negative ? -1 : 1;
    return lgamma(x);
}
