// Functions whose result is exact or correctly rounded.

// Adding a whole half would carry the number just below one half up to 1.
OVERLOAD real round(real x) { return whole_part(x + with_sign_of(R(0.5) - EPSILON / 4, x)); }

OVERLOAD real fdim(real x, real y) { return x <= y ? 0 : x - y; }

OVERLOAD real maxmag(real x, real y) {
    real tie = fmax(x, y);
    return magnitude(x) > magnitude(y) ? x : magnitude(y) > magnitude(x) ? y : tie;
}

OVERLOAD real minmag(real x, real y) {
    real tie = fmin(x, y);
    return magnitude(x) < magnitude(y) ? x : magnitude(y) < magnitude(x) ? y : tie;
}

OVERLOAD real nan(word code) {
    const word quiet = (FRACTION_MASK + 1) / 2;
    return from_bits(to_bits(INFINITY) | quiet | (code & FRACTION_MASK));
}

OVERLOAD real nextafter(real x, real y) {
    real neighbour = from_bits(to_bits(x) + ((x < y) == (x > 0) ? 1 : -1));
    neighbour = x == 0 ? with_sign_of(from_bits(1), y) : neighbour;
    neighbour = x == y ? y : neighbour;
    return __builtin_isunordered(x, y) ? NAN : neighbour;
}

OVERLOAD real modf(real x, private real *whole) {
    *whole = whole_part(x);
    return with_sign_of(magnitude(x) == INFINITY ? 0 : x - *whole, x);
}

OVERLOAD real fract(real x, private real *whole) {
    *whole = round_down(x);
    real fraction = at_most(x - *whole, 1 - EPSILON / 2);
    return x == 0 || magnitude(x) == INFINITY ? with_sign_of(0, x) : fraction;
}

static int clamp_exponent(int n) {
    return __builtin_elementwise_min(__builtin_elementwise_max(n, MIN_EXPONENT), MAX_EXPONENT);
}

// The largest step comes last, so that a product which is rounded earlier ends as zero anyway.
OVERLOAD real ldexp(real x, int n) {
    int third = clamp_exponent(n), second = clamp_exponent(n - third);
    int first = clamp_exponent(n - third - second);
    return x * power_of_two(first) * power_of_two(second) * power_of_two(third);
}

static bool has_exponent(real x) { return x != 0 && is_finite(x); }

static real made_normal(real x) { return x * (magnitude(x) < LEAST_NORMAL ? 1 / EPSILON : 1); }

static int exponent_of(real x) {
    int biased = (int)(to_bits(magnitude(made_normal(x))) >> FRACTION_BITS);
    return biased - MAX_EXPONENT - (magnitude(x) < LEAST_NORMAL ? FRACTION_BITS : 0);
}

OVERLOAD real frexp(real x, private int *exponent) {
    real fraction = from_bits((to_bits(made_normal(x)) & (SIGN_BIT | FRACTION_MASK)) | to_bits(R(0.5)));
    int above = exponent_of(x) + 1;
    *exponent = has_exponent(x) ? above : 0;
    return has_exponent(x) ? fraction : x;
}

OVERLOAD int ilogb(real x) {
    int exponent = exponent_of(x), otherwise = x == 0 ? FP_ILOGB0 : is_nan(x) ? FP_ILOGBNAN : INT_MAX;
    return has_exponent(x) ? exponent : otherwise;
}

OVERLOAD real logb(real x) {
    real exponent = exponent_of(x), otherwise = x == 0 ? -INFINITY : magnitude(x);
    return has_exponent(x) ? exponent : otherwise;
}
