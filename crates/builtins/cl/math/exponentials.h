// b^x = 2^n b^r, where n is an integer and r is small.

// 2^x is infinite from the first of these up, and 0 from the second down.
#define EXP2_HIGHEST R(MAX_EXPONENT + 2)
#define EXP2_LOWEST R(MIN_EXPONENT - FRACTION_BITS - 2)
// Leaves n plus two exponent biases in the low bits.
#define EXPONENT_ROUNDER (ROUNDER + 2 * MAX_EXPONENT)

// n, as a number and as the sum with EXPONENT_ROUNDER.
typedef struct {
    real value;
    word biased;
} Exponent;

static Exponent nearest_exponent(real x, real log2_of_base) {
    real sum = mul_add(x, log2_of_base, EXPONENT_ROUNDER);
    return (Exponent){sum - EXPONENT_ROUNDER, to_bits(sum)};
}

static real scale(real x, Exponent n) {
    if (__bh_has_ldexp()) return __builtin_elementwise_ldexp(x, (int)(n.biased - to_bits(EXPONENT_ROUNDER)));
    // Two factors reach the subnormal numbers and infinity, and only the second one rounds.
    word first = n.biased >> 1 << FRACTION_BITS, second = (n.biased << FRACTION_BITS) - first;
    return x * from_bits(first) * from_bits(second);
}

// 2^(n + offset), which has to be normal.
static real power_from(Exponent n, int offset) {
    return from_bits((n.biased + offset - MAX_EXPONENT) << FRACTION_BITS);
}

static real minus_ln2_times(real x, real n) { return mul_add(n, -LN2_2, mul_add(n, -LN2_1, x)); }
static real within_exp_range(real x) { return between(x, EXP2_LOWEST * LN2, EXP2_HIGHEST * LN2); }
static real expm1_near_zero(real r) { return mul_add(r * r, exp_tail(r), r); }

#ifndef FOR_GPU
OVERLOAD real exp(real x) {
    x = within_exp_range(x);
    Exponent n = nearest_exponent(x, LOG2_E);
    real r = minus_ln2_times(x, n.value);
    return scale(mul_add(mul_add(exp_tail(r), r, 1), r, 1), n);
}
#endif

// `x.low` may be anything where the result is 0 or infinite.
static real exp_of_pair(Pair x) {
    real high = within_exp_range(x.high), low = high == x.high ? x.low : 0;
    Exponent n = nearest_exponent(high, LOG2_E);
    real r = mul_add(n.value, -LN2_1, high) + mul_add(n.value, -LN2_2, low);
    return scale(1 + expm1_near_zero(r), n);
}

#ifndef OWN_FLOATS
OVERLOAD real exp2(real x) {
    x = between(x, EXP2_LOWEST, EXP2_HIGHEST);
    Exponent n = nearest_exponent(x, 1);
    return scale(exp2_near_zero(x - n.value), n);
}
#endif

OVERLOAD real exp10(real x) {
    x = between(x, EXP2_LOWEST * LOG10_2, EXP2_HIGHEST * LOG10_2);
    Exponent n = nearest_exponent(x, LOG2_10);
    return scale(exp10_near_zero(mul_add(n.value, -LOG10_2_2, mul_add(n.value, -LOG10_2_1, x))), n);
}

// Past this, e^x and 1 are too far apart for their sum to show both.
#define EXP_SWAMPS_ONE ((FRACTION_BITS + 4) * LN2)

OVERLOAD real expm1(real x) {
    real bounded = between(x, -EXP_SWAMPS_ONE, R(MAX_EXPONENT + 1.25) * LN2);
    Exponent n = nearest_exponent(bounded, LOG2_E);
    // 2^n itself may overflow where the result does not.
    real half_power = power_from(n, -1);
    real r = minus_ln2_times(bounded, n.value);
    real result = 2 * mul_add(half_power, expm1_near_zero(r), half_power - R(0.5));
    return magnitude(x) < EPSILON / 4 ? x : result;
}
