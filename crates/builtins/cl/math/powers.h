// Powers and roots.

static Pair times(Pair x, real y) {
    Pair product = exact_product(x.high, y);
    return (Pair){product.high, mul_add(x.low, y, product.low)};
}

// e^(y log x) has just the edge values that powr should have.
static real power(real x, real y) { return exp_of_pair(times(log_as_pair(x), y)); }

static real power_by_pair(real x, Pair y) {
    Pair logarithm = log_as_pair(x), product = times(logarithm, y.high);
    return exp_of_pair((Pair){product.high, mul_add(logarithm.high, y.low, product.low)});
}

OVERLOAD real powr(real x, real y) { return power(x, y); }

OVERLOAD real pow(real x, real y) {
    // The commonest uses, and all that remains of the function when y is one of these constants.
    if (y == 2 || y == 3) return x * x * (y == 3 ? x : 1);
    real result = power(magnitude(x), y);
    bool unusual = has_sign(x) || is_nan(result);
    if (UNLIKELY(unusual)) {
        bool whole = whole_part(y) == y, odd = whole & (whole_part(R(0.5) * y) * 2 != y);
        result = magnitude(x) == 1 || y == 0 ? 1 : result;
        result = odd ? with_sign_of(result, x) : result;
        result = x < 0 && x > -INFINITY && !whole ? NAN : result;
    }
    return result;
}

static Pair integer_as_pair(int n) {
    real high = n;
    return (Pair){high, (real)((double)n - high)};
}

static real signed_if_odd(real result, real x, int n) { return flip_sign(result, n & 1 ? to_bits(x) : 0); }

OVERLOAD real pown(real x, int n) {
    if (n == 2 || n == 3) return x * x * (n == 3 ? x : 1);
    real result = signed_if_odd(power_by_pair(magnitude(x), integer_as_pair(n)), x, n);
    return n == 0 ? 1 : result;
}

OVERLOAD real rootn(real x, int n) {
    real inverse = 1 / (real)n;
    Pair y = {inverse, residual(-inverse, n, 1) * inverse};
    real result = signed_if_odd(power_by_pair(magnitude(x), y), x, n);
    return n == 0 || (x < 0 && n % 2 == 0) ? NAN : result;
}

#ifndef FOR_GPU
OVERLOAD real cbrt(real x) {
    Factored factored = factor(magnitude(x));
    Exponent n = nearest_exponent(factored.e, R(1.0 / 3));
    real left_over = mul_add(n.value, -3, factored.e);
    real cube = factored.m * (left_over > 0 ? 2 : left_over < 0 ? R(0.5) : 1);
    real root = cbrt_estimate(factored.m) * (left_over > 0 ? CBRT_2 : left_over < 0 ? 1 / CBRT_2 : 1);
    root = mul_add(cube / (root * root) - root, R(1.0 / 3), root);
    root = with_sign_of(root * power_from(n, 0), x);
    return is_finite(factored.e) ? root : x;
}
#endif

#ifndef OWN_FLOATS
OVERLOAD real hypot(real x, real y) {
    const real large = power_of_two((MAX_EXPONENT + 1) * 3 / 8);
    x = magnitude(x), y = magnitude(y);
    // Keeps the squares from overflowing, and from losing bits that count.
    real greater = at_least(x, y);
    real factor = greater > large ? 1 / (large * large) : greater < 1 / large ? large * large : 1;
    real inverse = from_bits(2 * to_bits(1) - to_bits(factor));
    real a = x * factor, b = y * factor, result = square_root(mul_add(a, a, b * b)) * inverse;
    return x == INFINITY || y == INFINITY ? INFINITY : result;
}
#endif

#if defined FOR_GPU
#elif REAL_BITS == 32
// With y an estimate and e = 1 - x y^2, the result is y (1 + e / 2 + 3 e^2 / 8 + ...).
OVERLOAD float rsqrt(float x) {
    // Without a fused multiply-add, e is too coarse.
    if (!__bh_has_fma()) return 1 / square_root(x);
    float y = __bh_rsqrt_estimate(x), e = mul_add(-x * y, y, 1);
    // At 0 and infinity e is NaN, and y is right as it stands: any positive e keeps it so.
    if (__bh_has_fine_rsqrt()) return mul_add(0.5f * y, e < 1 ? e : 1, y);
    float result = mul_add(y * e, mul_add(e, 0.375f, 0.5f), y);
    // The coarse estimate takes subnormal numbers for 0.
    if (UNLIKELY(!(y * e > -INFINITY))) result = 1 / square_root(x);
    return result;
}
#else
OVERLOAD double rsqrt(double x) { return 1 / square_root(x); }
#endif
