// asin, acos, atan and atan2, in radians and in half turns.

typedef struct {
    real radian, half_turn;
    // What a quarter turn loses by being rounded.
    real quarter_turn_rest;
} Unit;

#define RADIANS ((Unit){1, PI, HALF_PI_2})
#define HALF_TURNS ((Unit){ONE_OVER_PI, 1, 0})

static bool is_steep(real x) { return magnitude(x) > R(0.5); }

// asin |x|, or half of acos |x| if x is steep.
static real small_arcsine(real x, Unit unit) {
    real gap = mul_add(magnitude(x), R(-0.5), R(0.5)), root = rough_root(gap);
    real z = is_steep(x) ? gap : x * x, r = is_steep(x) ? root : magnitude(x);
    return mul_add(r * z, asin_tail(z), r) * unit.radian;
}

static real arcsine(real x, Unit unit) {
    real small = small_arcsine(x, unit), steep = mul_add(small, -2, unit.half_turn / 2);
    return with_sign_of(is_steep(x) ? steep : small, x);
}

static real arccosine(real x, Unit unit) {
    real small = with_sign_of(small_arcsine(x, unit), x), steep = mul_add(small, 2, x < 0 ? unit.half_turn : 0);
    return is_steep(x) ? steep : unit.half_turn / 2 - small;
}

static real direction(real y, real x, Unit unit) {
    real rise = magnitude(y), run = magnitude(x);
    bool steep = rise > run;
    real t = rough_quotient(steep ? run : rise, steep ? rise : run), z = t * t;
    real angle = mul_add(t * z, atan_tail(z), t) * unit.radian;
    // Covers 0 / 0 and infinity / infinity, and makes 4 atan(1) the nearest number to pi.
    angle = rise == run ? (run == 0 ? 0 : unit.half_turn / 4) : angle;
    angle = steep ? unit.half_turn / 2 - (angle - unit.quarter_turn_rest) : angle;
    return with_sign_of(has_sign(x) ? unit.half_turn - angle : angle, y);
}

OVERLOAD real asin(real x) { return arcsine(x, RADIANS); }
OVERLOAD real asinpi(real x) { return arcsine(x, HALF_TURNS); }
OVERLOAD real acos(real x) { return arccosine(x, RADIANS); }
OVERLOAD real acospi(real x) { return arccosine(x, HALF_TURNS); }
#if !defined FOR_GPU || defined OWN_FLOATS
OVERLOAD real atan(real x) { return direction(x, 1, RADIANS); }
#endif
OVERLOAD real atanpi(real x) { return direction(x, 1, HALF_TURNS); }
OVERLOAD real atan2(real y, real x) { return direction(y, x, RADIANS); }
OVERLOAD real atan2pi(real y, real x) { return direction(y, x, HALF_TURNS); }
