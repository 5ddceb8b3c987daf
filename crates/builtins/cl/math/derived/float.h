// Written by crates/builtins/coefficients/derive.py. Change that script, not this file.

#define PI (0x1.921fb6p+1f)
#define ONE_OVER_PI (0x1.45f306p-2f)
#define LN2 (0x1.62e43p-1f)
#define LOG2_E (0x1.715476p+0f)
#define LOG2_10 (0x1.a934fp+1f)
#define LOG10_2 (0x1.344136p-2f)
#define SQRT_HALF (0x1.6a09e6p-1f)
#define CBRT_2 (0x1.428a3p+0f)
#define LOG_SQRT_TWO_PI (0x1.d67f1cp-1f)
#define LN2_1 (0x1.62e4p-1f)
#define LN2_2 (0x1.7f7d1cp-20f)
#define LOG10_2_1 (0x1.3442p-2f)
#define LOG10_2_2 (-0x1.95ec1p-19f)
#define LOG10_E_1 (0x1.bcb7b2p-2f)
#define LOG10_E_2 (-0x1.5b235ep-27f)
#define HALF_PI_1 (0x1.921fb6p+0f)
#define HALF_PI_2 (-0x1.777a5cp-25f)
#define HALF_PI_3 (-0x1.ee59dap-50f)
#define ERF_IS_ONE (0x1.fp+1f)
#define ERFC_IS_ZERO (0x1.48p+3f)
#define STIRLING_FROM (0x1.1p+3f)
#define TANH_REACH (0x1.2p-1f)

// (e^x - 1 - x) / x^2
// for x from -0.348 to 0.348, to 0.24 / 2^24.
static real exp_tail(real x) {
    real p = 0x1.6b75e2p-10f;
    p = mul_add(p, x, 0x1.122966p-7f);
    p = mul_add(p, x, 0x1.555716p-5f);
    p = mul_add(p, x, 0x1.5554aep-3f);
    p = mul_add(p, x, 0x1.fffffep-2f);
    return p;
}

// 2^x
// for x from -0.502 to 0.502, to 0.068 / 2^24.
static real exp2_near_zero(real x) {
#ifdef FOR_GPU
    real p = 0x1.3ed66p-13f;
    p = mul_add(p, x, 0x1.5f0f86p-10f);
    p = mul_add(p, x, 0x1.3b31eep-7f);
    p = mul_add(p, x, 0x1.c6af7p-5f);
    p = mul_add(p, x, 0x1.ebfbd6p-3f);
    p = mul_add(p, x, 0x1.62e43p-1f);
    p = mul_add(p, x, 0x1p+0f);
#else
    real x2 = x * x;
    real x4 = x2 * x2;
    real p2_2 = mul_add(0x1.c6af7p-5f, x, 0x1.ebfbd6p-3f);
    real p4_2 = mul_add(0x1.5f0f86p-10f, x, 0x1.3b31eep-7f);
    real p2_4 = mul_add(p4_2, x2, p2_2);
    real p2_8 = mul_add(0x1.3ed66p-13f, x4, p2_4);
    real p = p2_8;
    p = mul_add(p, x, 0x1.62e43p-1f);
    p = mul_add(p, x, 0x1p+0f);
#endif
    return p;
}

// 10^x
// for x from -0.1511 to 0.1511, to 0.058 / 2^24.
static real exp10_near_zero(real x) {
#ifdef FOR_GPU
    real p = 0x1.a2e70ep-3f;
    p = mul_add(p, x, 0x1.156dbp-1f);
    p = mul_add(p, x, 0x1.2bddc2p+0f);
    p = mul_add(p, x, 0x1.046f98p+1f);
    p = mul_add(p, x, 0x1.535246p+1f);
    p = mul_add(p, x, 0x1.26bb1cp+1f);
    p = mul_add(p, x, 0x1p+0f);
#else
    real x2 = x * x;
    real x4 = x2 * x2;
    real p2_2 = mul_add(0x1.046f98p+1f, x, 0x1.535246p+1f);
    real p4_2 = mul_add(0x1.156dbp-1f, x, 0x1.2bddc2p+0f);
    real p2_4 = mul_add(p4_2, x2, p2_2);
    real p2_8 = mul_add(0x1.a2e70ep-3f, x4, p2_4);
    real p = p2_8;
    p = mul_add(p, x, 0x1.26bb1cp+1f);
    p = mul_add(p, x, 0x1p+0f);
#endif
    return p;
}

// (sinh r - r) / r^3 at x = r^2
// for x from 0.0 to 0.1211, to 0.23 / 2^24.
static real sinh_tail(real x) {
    real p = 0x1.122968p-7f;
    p = mul_add(p, x, 0x1.5554aep-3f);
    return p;
}

// (cosh r - 1) / r^2 at x = r^2
// for x from 0.0 to 0.1211, to 0.0017 / 2^24.
static real cosh_tail(real x) {
    real p = 0x1.6d51bep-10f;
    p = mul_add(p, x, 0x1.5554e4p-5f);
    p = mul_add(p, x, 0x1p-1f);
    return p;
}

// (log(1 + x) - x) / x^2
// for x from -0.2929 to 0.4142, to 0.51 / 2^24.
static real log1p_tail(real x) {
#ifdef FOR_GPU
    real p = 0x1.65dedcp-4f;
    p = mul_add(p, x, -0x1.250f6cp-3f);
    p = mul_add(p, x, 0x1.31848ap-3f);
    p = mul_add(p, x, -0x1.535b06p-3f);
    p = mul_add(p, x, 0x1.98d2a6p-3f);
    p = mul_add(p, x, -0x1.0004acp-2f);
    p = mul_add(p, x, 0x1.5556f4p-2f);
    p = mul_add(p, x, -0x1.fffffap-2f);
#else
    real x2 = x * x;
    real x4 = x2 * x2;
    real p2_2 = mul_add(0x1.98d2a6p-3f, x, -0x1.0004acp-2f);
    real p4_2 = mul_add(0x1.31848ap-3f, x, -0x1.535b06p-3f);
    real p6_2 = mul_add(0x1.65dedcp-4f, x, -0x1.250f6cp-3f);
    real p2_4 = mul_add(p4_2, x2, p2_2);
    real p2_8 = mul_add(p6_2, x4, p2_4);
    real p = p2_8;
    p = mul_add(p, x, 0x1.5556f4p-2f);
    p = mul_add(p, x, -0x1.fffffap-2f);
#endif
    return p;
}

// (log((2 + s) / (2 - s)) - s - s^3 / 12) / s^5 at x = s^2
// for x from 0.0 to 0.1177, to 0.00034 / 2^24.
static real log_ratio_rest(real x) {
    real p = 0x1.d76dccp-12f;
    p = mul_add(p, x, 0x1.248eb4p-9f);
    p = mul_add(p, x, 0x1.9998f4p-7f);
    return p;
}

// x^(1/3)
// for x from 0.7071 to 1.414, to 1.2e+3 / 2^24.
static real cbrt_estimate(real x) {
    real p = 0x1.dcc06p-5f;
    p = mul_add(p, x, -0x1.29459ap-2f);
    p = mul_add(p, x, 0x1.7ab25ap-1f);
    p = mul_add(p, x, 0x1.f85afcp-2f);
    return p;
}

// (sin r - r) / r^3 at x = r^2
// for x from 0.0 to 0.6487, to 0.08 / 2^24.
static real sin_tail(real x) {
    real p = -0x1.98e06ep-13f;
    p = mul_add(p, x, 0x1.11060cp-7f);
    p = mul_add(p, x, -0x1.555542p-3f);
    return p;
}

// (cos r - 1) / r^2 at x = r^2
// for x from 0.0 to 0.6487, to 0.79 / 2^24.
static real cos_tail(real x) {
    real p = -0x1.63e69p-10f;
    p = mul_add(p, x, 0x1.553c12p-5f);
    p = mul_add(p, x, -0x1.ffffa6p-2f);
    return p;
}

// (asin r - r) / r^3 at x = r^2
// for x from 0.0 to 0.25, to 0.081 / 2^24.
static real asin_tail(real x) {
    real p = 0x1.59594ep-5f;
    p = mul_add(p, x, 0x1.8c41a8p-6f);
    p = mul_add(p, x, 0x1.747b6ep-5f);
    p = mul_add(p, x, 0x1.330206p-4f);
    p = mul_add(p, x, 0x1.5555c8p-3f);
    return p;
}

// (atan r - r) / r^3 at x = r^2
// for x from 0.0 to 1.0, to 0.28 / 2^24.
static real atan_tail(real x) {
#ifdef FOR_GPU
    real p = 0x1.7ea0b4p-9f;
    p = mul_add(p, x, -0x1.0c1404p-6f);
    p = mul_add(p, x, 0x1.61eb02p-5f);
    p = mul_add(p, x, -0x1.354f22p-4f);
    p = mul_add(p, x, 0x1.b4dddep-4f);
    p = mul_add(p, x, -0x1.230a7cp-3f);
    p = mul_add(p, x, 0x1.9978eap-3f);
    p = mul_add(p, x, -0x1.5554dcp-2f);
#else
    real x2 = x * x;
    real x4 = x2 * x2;
    real p2_2 = mul_add(0x1.b4dddep-4f, x, -0x1.230a7cp-3f);
    real p4_2 = mul_add(0x1.61eb02p-5f, x, -0x1.354f22p-4f);
    real p6_2 = mul_add(0x1.7ea0b4p-9f, x, -0x1.0c1404p-6f);
    real p2_4 = mul_add(p4_2, x2, p2_2);
    real p2_8 = mul_add(p6_2, x4, p2_4);
    real p = p2_8;
    p = mul_add(p, x, 0x1.9978eap-3f);
    p = mul_add(p, x, -0x1.5554dcp-2f);
#endif
    return p;
}

// erf(r) / r at x = r^2
// for x from 0.0 to 15.02, to 0.89 / 2^24.
static real erf_ratio(real x) {
    real p = 0x1.16ff54p-19f;
    p = mul_add(p, x, 0x1.2c2f36p-12f);
    p = mul_add(p, x, 0x1.eb573p-9f);
    p = mul_add(p, x, 0x1.afbd58p-5f);
    p = mul_add(p, x, 0x1.84aabp-3f);
    p = mul_add(p, x, 0x1.20dd74p+0f);
    real q = 0x1.429f56p-15f;
    q = mul_add(q, x, 0x1.308904p-10f);
    q = mul_add(q, x, 0x1.e95a3p-7f);
    q = mul_add(q, x, 0x1.d2775ep-4f);
    q = mul_add(q, x, 0x1.00c728p-1f);
    q = mul_add(q, x, 0x1p+0f);
    return rough_quotient(p, q);
}

// erfc(x) e^(x^2)
// for x from 0.0 to 10.25, to 0.19 / 2^24.
static real erfc_ratio(real x) {
    real p = 0x1.0be362p-5f;
    p = mul_add(p, x, 0x1.d4af14p-3f);
    p = mul_add(p, x, 0x1.763adep-1f);
    p = mul_add(p, x, 0x1.3ce3ecp+0f);
    p = mul_add(p, x, 0x1p+0f);
    real q = 0x1.dad058p-5f;
    q = mul_add(q, x, 0x1.9f631ep-2f);
    q = mul_add(q, x, 0x1.52f628p+0f);
    q = mul_add(q, x, 0x1.335142p+1f);
    q = mul_add(q, x, 0x1.2ee0b4p+1f);
    q = mul_add(q, x, 0x1p+0f);
    return rough_quotient(p, q);
}

// log gamma(2 + x) / x
// for x from -0.5 to 0.5, to 0.62 / 2^24.
static real log_gamma_slope(real x) {
#ifdef FOR_GPU
    real p = 0x1.43d6d6p-11f;
    p = mul_add(p, x, -0x1.55a99p-10f);
    p = mul_add(p, x, 0x1.76a1e6p-9f);
    p = mul_add(p, x, -0x1.e30664p-8f);
    p = mul_add(p, x, 0x1.514054p-6f);
    p = mul_add(p, x, -0x1.13e084p-4f);
    p = mul_add(p, x, 0x1.4a34c6p-2f);
    p = mul_add(p, x, 0x1.b0ee6p-2f);
#else
    real x2 = x * x;
    real x4 = x2 * x2;
    real p2_2 = mul_add(0x1.514054p-6f, x, -0x1.13e084p-4f);
    real p4_2 = mul_add(0x1.76a1e6p-9f, x, -0x1.e30664p-8f);
    real p6_2 = mul_add(0x1.43d6d6p-11f, x, -0x1.55a99p-10f);
    real p2_4 = mul_add(p4_2, x2, p2_2);
    real p2_8 = mul_add(p6_2, x4, p2_4);
    real p = p2_8;
    p = mul_add(p, x, 0x1.4a34c6p-2f);
    p = mul_add(p, x, 0x1.b0ee6p-2f);
#endif
    return p;
}

// (1 / gamma(1 + x) - 1) / x
// for x from -0.5 to 0.5, to 0.2 / 2^24.
static real reciprocal_gamma_tail(real x) {
#ifdef FOR_GPU
    real p = -0x1.4fd86ep-13f;
    p = mul_add(p, x, -0x1.209fbep-10f);
    p = mul_add(p, x, 0x1.d6e37cp-8f);
    p = mul_add(p, x, -0x1.3b9d06p-7f);
    p = mul_add(p, x, -0x1.59a206p-5f);
    p = mul_add(p, x, 0x1.551268p-3f);
    p = mul_add(p, x, -0x1.5816c2p-5f);
    p = mul_add(p, x, -0x1.4fcf4p-1f);
    p = mul_add(p, x, 0x1.2788dp-1f);
#else
    real x2 = x * x;
    real x4 = x2 * x2;
    real p2_2 = mul_add(0x1.551268p-3f, x, -0x1.5816c2p-5f);
    real p4_2 = mul_add(-0x1.3b9d06p-7f, x, -0x1.59a206p-5f);
    real p6_2 = mul_add(-0x1.209fbep-10f, x, 0x1.d6e37cp-8f);
    real p2_4 = mul_add(p4_2, x2, p2_2);
    real p6_4 = mul_add(-0x1.4fd86ep-13f, x2, p6_2);
    real p2_8 = mul_add(p6_4, x4, p2_4);
    real p = p2_8;
    p = mul_add(p, x, -0x1.4fcf4p-1f);
    p = mul_add(p, x, 0x1.2788dp-1f);
#endif
    return p;
}

// r times the rest of Stirling's formula at x = 1 / r^2
// for x from 0.0 to 0.01384, to 0.02 / 2^24.
static real stirling_tail(real x) {
    real p = -0x1.6a46b8p-9f;
    p = mul_add(p, x, 0x1.555548p-4f);
    return p;
}

// (tan r - r) / r^3 at x = r^2
// for x from 0.0 to 0.6487, to 0.45 / 2^24.
static real tan_tail(real x) {
    real p = 0x1.45223ap-7f;
    p = mul_add(p, x, 0x1.21262ap-9f);
    p = mul_add(p, x, 0x1.99a8f2p-6f);
    p = mul_add(p, x, 0x1.b438bp-5f);
    p = mul_add(p, x, 0x1.1138p-3f);
    p = mul_add(p, x, 0x1.5554acp-2f);
    return p;
}

// (tanh r - r) / r^3 at x = r^2
// for x from 0.0 to 0.3164, to 0.77 / 2^24.
static real tanh_tail(real x) {
    real p = 0x1.09efc8p-6f;
    p = mul_add(p, x, -0x1.ae9b26p-5f);
    p = mul_add(p, x, 0x1.10c63ep-3f);
    p = mul_add(p, x, -0x1.555422p-2f);
    return p;
}
