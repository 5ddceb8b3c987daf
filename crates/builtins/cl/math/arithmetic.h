// The operations on `real` from which the functions are made.

#define R(x) ((real)(x))
#define UNLIKELY(condition) __builtin_expect((condition), 0)
#define OUT_OF_LINE __attribute__((noinline, const))

#define SIGN_BIT ((word)1 << (REAL_BITS - 1))
#define FRACTION_MASK (((word)1 << FRACTION_BITS) - 1)
#define MIN_EXPONENT (1 - MAX_EXPONENT)
#define LEAST_NORMAL power_of_two(MIN_EXPONENT)
#define EPSILON power_of_two(-FRACTION_BITS)
// Adding this to a number below 2^(FRACTION_BITS - 1) rounds it to an integer, which the low bits of the
// sum then hold. Unlike a conversion, that is defined for every input.
#define ROUNDER (R(1.5) * power_of_two(FRACTION_BITS))

static word to_bits(real x) { return AS(word, x); }
static real from_bits(word bits) { return AS(real, bits); }

// For the exponents of normal numbers.
static real power_of_two(int n) { return from_bits((word)(n + MAX_EXPONENT) << FRACTION_BITS); }

static real magnitude(real x) { return __builtin_elementwise_abs(x); }
static real with_sign_of(real x, real sign) { return __builtin_elementwise_copysign(x, sign); }
static real flip_sign(real x, word sign) { return from_bits(to_bits(x) ^ (sign & SIGN_BIT)); }
static bool has_sign(real x) { return (signed_word)to_bits(x) < 0; }
static bool is_nan(real x) { return x != x; }
static bool is_finite(real x) { return magnitude(x) < INFINITY; }
static real square_root(real x) { return __builtin_elementwise_sqrt(x); }
static real nearest_integer(real x) { return __builtin_elementwise_roundeven(x); }
static real round_down(real x) { return __builtin_elementwise_floor(x); }
static real whole_part(real x) { return __builtin_elementwise_trunc(x); }

// Each is one instruction, and lets a NaN through.
static real at_most(real x, real limit) { return x > limit ? limit : x; }
static real at_least(real x, real limit) { return x < limit ? limit : x; }
static real between(real x, real low, real high) { return at_most(at_least(x, low), high); }

// a b + c, fused where the processor can. Error bounds have to hold both ways.
static real mul_add(real a, real b, real c) {
#pragma clang fp contract(on)
    return a * b + c;
}

// These may be off by two units in the last place. The inverse is of a number far from the ends of the range.
#ifndef OWN_FLOATS
static real rough_quotient(real x, real y) { return x / y; }
static real rough_root(real x) { return square_root(x); }
#endif
#ifndef FOR_GPU
static real rough_inverse(real x) { return 1 / x; }
#endif

// A number with more precision than `real`: an unevaluated sum, in which `low` is much the smaller.
typedef struct {
    real high, low;
} Pair;

// Exact if `big` is 0 or has an exponent no less than that of `small`.
static Pair ordered_sum(real big, real small) {
    real sum = big + small;
    return (Pair){sum, (big - sum) + small};
}

static real upper_half(real x) { return from_bits(to_bits(x) & ((word)-1 << (FRACTION_BITS / 2 + 1))); }

// a b + c, where the two nearly cancel, with an error far below a unit in the last place of c.
static real residual(real a, real b, real c) {
    if (__bh_has_fma()) return __builtin_elementwise_fma(a, b, c);
    real a_high = upper_half(a), a_low = a - a_high;
    real b_high = upper_half(b), b_low = b - b_high;
    return a_high * b_high + c + a_high * b_low + a_low * b_high + a_low * b_low;
}

static Pair exact_product(real a, real b) {
    real product = a * b;
    return (Pair){product, residual(a, b, -product)};
}

// a b + c with one rounding that counts, where c is much the smaller.
static real nearly_fused(real a, real b, real c) {
    if (__bh_has_fma()) return mul_add(a, b, c);
    Pair product = exact_product(a, b);
    return product.high + (product.low + c);
}

static bool is_positive_normal(real x) {
    return to_bits(x) - to_bits(LEAST_NORMAL) < to_bits(INFINITY) - to_bits(LEAST_NORMAL);
}
