// log x = e log 2 + log m, where e is an integer and m lies between sqrt(1/2) and sqrt(2).

typedef struct {
    real e, m;
} Factored;

static Factored factor_normal(real x) {
    signed_word offset = to_bits(x) - to_bits(SQRT_HALF);
#if REAL_BITS == 32
    real e = offset >> FRACTION_BITS;
#else
    // Before AVX-512, vectors of 64-bit integers have neither a signed shift nor a conversion.
    word biased = (offset + to_bits(1)) >> FRACTION_BITS;
    real e = from_bits(biased | to_bits(ROUNDER)) - (ROUNDER + MAX_EXPONENT);
#endif
    return (Factored){e, from_bits((offset & FRACTION_MASK) + to_bits(SQRT_HALF))};
}

// Where the logarithm is infinite or NaN, so is e, and m is still in its range.
static Factored factor(real x) {
    Factored factored = factor_normal(x);
    if (UNLIKELY(!is_positive_normal(x))) {
        factored = factor_normal(x / EPSILON);
        real e = x < LEAST_NORMAL ? factored.e - FRACTION_BITS : x;
        e = x == 0 ? -INFINITY : e;
        factored.e = x < 0 ? NAN : e;
    }
    return factored;
}

// log(1 + f) - f, as two factors, so that the caller can fuse their product with a sum.
typedef struct {
    real left, right;
} Factors;

static Factors log1p_excess(real f) {
#if REAL_BITS == 32
    return (Factors){f * f, log1p_tail(f)};
#else
    // 1 + f = (2 + s) / (2 - s), and s - f = -s f / 2.
    real s = f / mul_add(f, 0.5, 1), z = s * s;
    return (Factors){s, mul_add(z, log_ratio_tail(z), -0.5 * f)};
#endif
}

OVERLOAD real log(real x) {
    Factored factored = factor(x);
    real f = factored.m - 1;
    Factors excess = log1p_excess(f);
    return mul_add(factored.e, LN2, mul_add(excess.left, excess.right, f));
}

OVERLOAD real log2(real x) {
    Factored factored = factor(x);
    real f = factored.m - 1;
    Factors excess = log1p_excess(f);
    return factored.e + mul_add(f, LOG2_E, excess.left * excess.right * LOG2_E);
}

// log((1 + x) 2^doublings)
static real log1p_doubled(real x, real doublings) {
    real sum = 1 + x, lost = rough_quotient(x - (sum - 1), sum);
    Factored factored = factor(sum);
    real e = factored.e + doublings, f = factored.m - 1;
    Factors excess = log1p_excess(f);
    real small = mul_add(excess.left, excess.right, mul_add(e, LN2_2, lost));
    return mul_add(e, LN2_1, is_finite(e) ? f + small : 0);
}

#ifdef FOR_GPU
// With 1 + x = 2^e (1 + f), a fused operation finds f without the rounding of the sum.
OVERLOAD real log1p(real x) {
    real sum = 1 + x;
    if (UNLIKELY(to_bits(sum) - 1 >= to_bits(0x1p100f))) return log(sum);
    Factored factored = factor_normal(sum);
    real scale = from_bits(to_bits(1) + to_bits(factored.m) - to_bits(sum)), f = mul_add(x, scale, scale - 1);
    Factors excess = log1p_excess(f);
    return with_sign_of(mul_add(factored.e, LN2, mul_add(excess.left, excess.right, f)), x);
}
#else
OVERLOAD real log1p(real x) { return with_sign_of(log1p_doubled(x, 0), x); }
#endif

// log x with about six more bits than `real` has. Where it is not finite, only `high` counts.
static Pair log_as_pair(real x) {
    Factored factored = factor(x);
    // m = (2 + s) / (2 - s), and log m = s + s^3 / 12 + ...
    real f = factored.m - 1, inverse = rough_inverse(mul_add(f, R(0.5), 1));
    real s = f * inverse, z = s * s;
    real s_low = residual(s, R(-0.5) * f, f - s) * inverse;
    real excess = nearly_fused(z, R(1.0 / 12), z * z * log_ratio_rest(z));
    real high = mul_add(s, excess, s);
    real low = residual(s, excess, s - high) + mul_add(s_low, R(0.25) * z, s_low);
    Pair sum = ordered_sum(factored.e * LN2_1, high);
    return (Pair){sum.high, sum.low + mul_add(factored.e, LN2_2, low)};
}

#ifndef OWN_FLOATS
// The extra precision makes it exact at the powers of ten, where programs round it down to count digits.
OVERLOAD real log10(real x) {
    Pair natural = log_as_pair(x), product = exact_product(natural.high, LOG10_E_1);
    real low = mul_add(natural.high, LOG10_E_2, mul_add(natural.low, LOG10_E_1, product.low));
    return product.high + (is_finite(natural.high) ? low : 0);
}
#endif
