// sin, cos and tan, of radians and of half turns.

#include "derived/reduction.h"

// An angle of `quadrant` right angles plus r, where |r| is at most about pi / 4.
typedef struct {
    real r;
    word quadrant;
} Angle;

// Up to here, a few pieces of pi / 2 reduce an angle.
#define LARGE_ANGLE (REAL_BITS == 32 ? R(0x1p17) : __bh_has_fma() ? HUGE_ANGLE : R(0x1p20))
// Up to here they do so in fused operations on doubles.
#define HUGE_ANGLE R(0x1p40)

// No double is within 2^-62 of a multiple of pi / 2, so two bits of r's exponent are always set.
// `reduce_large` returns the quadrant in their place.
#define QUADRANT_SHIFT 60
#define QUADRANT_FIELD (3UL << QUADRANT_SHIFT)

// Payne and Hanek's reduction: x times only those bits of 2 / pi that matter modulo 4.
OUT_OF_LINE static ulong reduce_large(double x) {
    typedef unsigned _BitInt(128) wide;
    if (x == INFINITY) return AS(ulong, (double)NAN);
    ulong bits = AS(ulong, x), significand = (bits & ((1UL << 52) - 1)) | 1UL << 52;
    // Times the significand's last bit, the table's bit at this place is worth two right angles.
    int place = (int)(bits >> 52) - 1023 - 52 + 62, shift = place & 63;
    constant ulong *words = TWO_OVER_PI + (place >> 6);
    ulong window[3];
#pragma unroll
    for (int i = 0; i < 3; i++) window[i] = words[i] << shift | words[i + 1] >> 1 >> (63 - shift);
    wide turns = significand * ((wide)window[0] << 64 | window[1]) + ((wide)significand * window[2] >> 64);

    ulong quadrant = (turns + ((wide)1 << 125)) >> 126;
    wide fraction = turns << 2;
    ulong sign = (ulong)(fraction >> 64) & 1UL << 63;
    wide size = sign ? -fraction : fraction;
    int zeros = __builtin_clzl((ulong)(size >> 64));
    const ulong half_pi = (ulong)(SHORT_HALF_PI_1 * 0x1p62) + (long)(SHORT_HALF_PI_2 * 0x1p62);
    double r = (long)((size << zeros >> 64) * half_pi >> 64);
    ulong scaled = AS(ulong, r) - ((ulong)(62 + zeros) << 52);
    return sign | (scaled & ~QUADRANT_FIELD) | quadrant << QUADRANT_SHIFT;
}

static real minus_right_angles(real x, real n) {
    if (__bh_has_fma()) return mul_add(n, -HALF_PI_3, mul_add(n, -HALF_PI_2, mul_add(n, -HALF_PI_1, x)));
    double r = x - n * SHORT_HALF_PI_1;
    if (REAL_BITS == 32) return r - n * (SHORT_HALF_PI_2 + SHORT_HALF_PI_3);
    return r - n * SHORT_HALF_PI_2 - n * SHORT_HALF_PI_3 - n * SHORT_HALF_PI_4;
}

// For floats as large as those from which kernels make noise, as in sin(id * 78.233f).
static Angle reduce_as_double(double x) {
    const double rounder = 0x1.8p52;
    double sum = __builtin_fma(x, M_2_PI, rounder), n = sum - rounder;
    double r = __builtin_fma(n, -SHORT_HALF_PI_2, __builtin_fma(n, -SHORT_HALF_PI_1, x));
    return (Angle){__builtin_fma(n, -SHORT_HALF_PI_3, r), AS(ulong, sum)};
}

// The angle of |x| radians.
static Angle from_radians(real x) {
    x = magnitude(x);
    real sum = mul_add(x, 2 * ONE_OVER_PI, ROUNDER);
    Angle angle = {minus_right_angles(x, sum - ROUNDER), to_bits(sum)};
    if (UNLIKELY(x > LARGE_ANGLE)) {
        bool can_use_doubles = REAL_BITS == 32 && __bh_has_fma();
        if (can_use_doubles) angle = reduce_as_double(x);
        if (!can_use_doubles || UNLIKELY(x > HUGE_ANGLE)) {
            ulong packed = reduce_large(x);
            angle = (Angle){AS(double, packed | QUADRANT_FIELD), packed >> QUADRANT_SHIFT};
        }
    }
    return angle;
}

// The angle of |x| half turns.
static Angle from_half_turns(real x) {
    x = magnitude(x);
    x = mul_add(whole_part(R(0.5) * x), -2, x);
    real sum = mul_add(x, 2, ROUNDER);
    return (Angle){mul_add(sum - ROUNDER, R(-0.5), x) * PI, to_bits(sum)};
}

static real sin_near_zero(real r) { return mul_add(r * r * r, sin_tail(r * r), r); }
static real cos_near_zero(real r) { return mul_add(r * r, cos_tail(r * r), 1); }

static real sine(Angle angle) {
    real s = sin_near_zero(angle.r), c = cos_near_zero(angle.r);
    return flip_sign(angle.quadrant & 1 ? c : s, angle.quadrant << (REAL_BITS - 2));
}

static real cosine(Angle angle) {
    real s = sin_near_zero(angle.r), c = cos_near_zero(angle.r);
    return flip_sign(angle.quadrant & 1 ? s : c, (angle.quadrant + 1) << (REAL_BITS - 2));
}

typedef real SineAndCosine __attribute__((ext_vector_type(2)));

// Of |x|. The compiler merges calls with equal arguments before it inlines them.
OVERLOAD OUT_OF_LINE SineAndCosine __bh_shared_circle(real x) {
    Angle angle = from_radians(x);
    return (SineAndCosine){sine(angle), cosine(angle)};
}

OVERLOAD real sin(real x) { return flip_sign(__bh_shared_circle(x).x, to_bits(x)); }
OVERLOAD real cos(real x) { return __bh_shared_circle(x).y; }

OVERLOAD real sincos(real x, private real *cos_x) {
    *cos_x = cos(x);
    return sin(x);
}

#ifndef FOR_GPU
OVERLOAD real tan(real x) { return sin(x) / cos(x); }
#endif

// Adding 0 turns -0 into 0, which gives the zeros and poles their specified signs.
OVERLOAD real sinpi(real x) { return flip_sign(sine(from_half_turns(x)) + 0, to_bits(x)); }
OVERLOAD real cospi(real x) { return cosine(from_half_turns(x)) + 0; }

OVERLOAD real tanpi(real x) {
    Angle angle = from_half_turns(x);
    return flip_sign((sine(angle) + 0) / (cosine(angle) + 0), to_bits(x));
}
