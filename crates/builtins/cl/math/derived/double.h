// Written by crates/builtins/coefficients/derive.py. Change that script, not this file.

#define PI (0x1.921fb54442d18p+1)
#define ONE_OVER_PI (0x1.45f306dc9c883p-2)
#define LN2 (0x1.62e42fefa39efp-1)
#define LOG2_E (0x1.71547652b82fep+0)
#define LOG2_10 (0x1.a934f0979a371p+1)
#define LOG10_2 (0x1.34413509f79ffp-2)
#define SQRT_HALF (0x1.6a09e667f3bcdp-1)
#define CBRT_2 (0x1.428a2f98d728bp+0)
#define LOG_SQRT_TWO_PI (0x1.d67f1c864beb5p-1)
#define LN2_1 (0x1.62e42fefa38p-1)
#define LN2_2 (0x1.ef35793c7673p-45)
#define LOG10_2_1 (0x1.34413509f78p-2)
#define LOG10_2_2 (0x1.fef311f12b358p-46)
#define LOG10_E_1 (0x1.bcb7b1526e50ep-2)
#define LOG10_E_2 (0x1.95355baaafad3p-57)
#define HALF_PI_1 (0x1.921fb54442d18p+0)
#define HALF_PI_2 (0x1.1a62633145c07p-54)
#define HALF_PI_3 (-0x1.f1976b7ed8fbcp-110)
#define ERF_IS_ONE (0x1.78p+2)
#define ERFC_IS_ZERO (0x1.b8p+4)
#define STIRLING_FROM (0x1.1p+3)

// (e^x - 1 - x) / x^2
// for x from -0.348 to 0.348, to 0.17 / 2^53.
static real exp_tail(real x) {
#ifdef FOR_GPU
    real p = 0x1.ae7eb2ce3987cp-26;
    p = mul_add(p, x, 0x1.28a39e5d6797fp-22);
    p = mul_add(p, x, 0x1.71de7d5803b59p-19);
    p = mul_add(p, x, 0x1.a019a5b31b079p-16);
    p = mul_add(p, x, 0x1.a01a017952835p-13);
    p = mul_add(p, x, 0x1.6c16c17f6f3b1p-10);
    p = mul_add(p, x, 0x1.111111111847bp-7);
    p = mul_add(p, x, 0x1.5555555552069p-5);
    p = mul_add(p, x, 0x1.555555555553cp-3);
    p = mul_add(p, x, 0x1.0000000000005p-1);
#else
    real x2 = x * x;
    real x4 = x2 * x2;
    real p2_2 = mul_add(0x1.111111111847bp-7, x, 0x1.5555555552069p-5);
    real p4_2 = mul_add(0x1.a01a017952835p-13, x, 0x1.6c16c17f6f3b1p-10);
    real p6_2 = mul_add(0x1.71de7d5803b59p-19, x, 0x1.a019a5b31b079p-16);
    real p8_2 = mul_add(0x1.ae7eb2ce3987cp-26, x, 0x1.28a39e5d6797fp-22);
    real p2_4 = mul_add(p4_2, x2, p2_2);
    real p6_4 = mul_add(p8_2, x2, p6_2);
    real p2_8 = mul_add(p6_4, x4, p2_4);
    real p = p2_8;
    p = mul_add(p, x, 0x1.555555555553cp-3);
    p = mul_add(p, x, 0x1.0000000000005p-1);
#endif
    return p;
}

// 2^x
// for x from -0.502 to 0.502, to 0.05 / 2^53.
static real exp2_near_zero(real x) {
#ifdef FOR_GPU
    real p = 0x1.e94acf3212e9ap-32;
    p = mul_add(p, x, 0x1.e61dc22db59aap-28);
    p = mul_add(p, x, 0x1.b5253e22b9978p-24);
    p = mul_add(p, x, 0x1.62bfc64aeddbdp-20);
    p = mul_add(p, x, 0x1.ffcbfc5980566p-17);
    p = mul_add(p, x, 0x1.4309130f5453fp-13);
    p = mul_add(p, x, 0x1.5d87fe78a1169p-10);
    p = mul_add(p, x, 0x1.3b2ab6fb9fef1p-7);
    p = mul_add(p, x, 0x1.c6b08d704a122p-5);
    p = mul_add(p, x, 0x1.ebfbdff82c5a5p-3);
    p = mul_add(p, x, 0x1.62e42fefa39efp-1);
    p = mul_add(p, x, 0x1p+0);
#else
    real x2 = x * x;
    real x4 = x2 * x2;
    real x8 = x4 * x4;
    real p2_2 = mul_add(0x1.c6b08d704a122p-5, x, 0x1.ebfbdff82c5a5p-3);
    real p4_2 = mul_add(0x1.5d87fe78a1169p-10, x, 0x1.3b2ab6fb9fef1p-7);
    real p6_2 = mul_add(0x1.ffcbfc5980566p-17, x, 0x1.4309130f5453fp-13);
    real p8_2 = mul_add(0x1.b5253e22b9978p-24, x, 0x1.62bfc64aeddbdp-20);
    real p10_2 = mul_add(0x1.e94acf3212e9ap-32, x, 0x1.e61dc22db59aap-28);
    real p2_4 = mul_add(p4_2, x2, p2_2);
    real p6_4 = mul_add(p8_2, x2, p6_2);
    real p2_8 = mul_add(p6_4, x4, p2_4);
    real p2_16 = mul_add(p10_2, x8, p2_8);
    real p = p2_16;
    p = mul_add(p, x, 0x1.62e42fefa39efp-1);
    p = mul_add(p, x, 0x1p+0);
#endif
    return p;
}

// 10^x
// for x from -0.1511 to 0.1511, to 0.054 / 2^53.
static real exp10_near_zero(real x) {
#ifdef FOR_GPU
    real p = 0x1.f772191b5bd14p-13;
    p = mul_add(p, x, 0x1.2f760b709016dp-10);
    p = mul_add(p, x, 0x1.4899df1d6109ep-8);
    p = mul_add(p, x, 0x1.41165d13146b9p-6);
    p = mul_add(p, x, 0x1.16e4deeaed6fcp-4);
    p = mul_add(p, x, 0x1.a7ed70a299a09p-3);
    p = mul_add(p, x, 0x1.1429ffd220019p-1);
    p = mul_add(p, x, 0x1.2bd7609fd4ce7p+0);
    p = mul_add(p, x, 0x1.0470591de2b46p+1);
    p = mul_add(p, x, 0x1.53524c73cea78p+1);
    p = mul_add(p, x, 0x1.26bb1bbb55516p+1);
    p = mul_add(p, x, 0x1p+0);
#else
    real x2 = x * x;
    real x4 = x2 * x2;
    real x8 = x4 * x4;
    real p2_2 = mul_add(0x1.0470591de2b46p+1, x, 0x1.53524c73cea78p+1);
    real p4_2 = mul_add(0x1.1429ffd220019p-1, x, 0x1.2bd7609fd4ce7p+0);
    real p6_2 = mul_add(0x1.16e4deeaed6fcp-4, x, 0x1.a7ed70a299a09p-3);
    real p8_2 = mul_add(0x1.4899df1d6109ep-8, x, 0x1.41165d13146b9p-6);
    real p10_2 = mul_add(0x1.f772191b5bd14p-13, x, 0x1.2f760b709016dp-10);
    real p2_4 = mul_add(p4_2, x2, p2_2);
    real p6_4 = mul_add(p8_2, x2, p6_2);
    real p2_8 = mul_add(p6_4, x4, p2_4);
    real p2_16 = mul_add(p10_2, x8, p2_8);
    real p = p2_16;
    p = mul_add(p, x, 0x1.26bb1bbb55516p+1);
    p = mul_add(p, x, 0x1p+0);
#endif
    return p;
}

// (sinh r - r) / r^3 at x = r^2
// for x from 0.0 to 0.1211, to 0.0025 / 2^53.
static real sinh_tail(real x) {
    real p = 0x1.af60591a59627p-26;
    p = mul_add(p, x, 0x1.71ddf781a2a1ep-19);
    p = mul_add(p, x, 0x1.a01a01b02d668p-13);
    p = mul_add(p, x, 0x1.111111110f618p-7);
    p = mul_add(p, x, 0x1.5555555555559p-3);
    return p;
}

// (cosh r - 1) / r^2 at x = r^2
// for x from 0.0 to 0.1211, to 0.032 / 2^53.
static real cosh_tail(real x) {
    real p = 0x1.28b1c3a1558fap-22;
    p = mul_add(p, x, 0x1.a01994fefc5e2p-16);
    p = mul_add(p, x, 0x1.6c16c1863c912p-10);
    p = mul_add(p, x, 0x1.555555554fd72p-5);
    p = mul_add(p, x, 0x1.000000000000cp-1);
    return p;
}

// (log((2 + s) / (2 - s)) - s) / s^3 at x = s^2
// for x from 0.0 to 0.1177, to 0.011 / 2^53.
static real log_ratio_tail(real x) {
#ifdef FOR_GPU
    real p = 0x1.2f02347ac211cp-18;
    p = mul_add(p, x, 0x1.39a20e805cdd1p-16);
    p = mul_add(p, x, 0x1.74663b8797b77p-14);
    p = mul_add(p, x, 0x1.c71c521a9968p-12);
    p = mul_add(p, x, 0x1.24924941dabdap-9);
    p = mul_add(p, x, 0x1.999999997ff6ap-7);
    p = mul_add(p, x, 0x1.5555555555592p-4);
#else
    real x2 = x * x;
    real x4 = x2 * x2;
    real p2_2 = mul_add(0x1.c71c521a9968p-12, x, 0x1.24924941dabdap-9);
    real p4_2 = mul_add(0x1.39a20e805cdd1p-16, x, 0x1.74663b8797b77p-14);
    real p2_4 = mul_add(p4_2, x2, p2_2);
    real p2_8 = mul_add(0x1.2f02347ac211cp-18, x4, p2_4);
    real p = p2_8;
    p = mul_add(p, x, 0x1.999999997ff6ap-7);
    p = mul_add(p, x, 0x1.5555555555592p-4);
#endif
    return p;
}

// (log((2 + s) / (2 - s)) - s - s^3 / 12) / s^5 at x = s^2
// for x from 0.0 to 0.1177, to 8.0e-5 / 2^53.
static real log_ratio_rest(real x) {
#ifdef FOR_GPU
    real p = 0x1.0f0b84d451cd1p-20;
    p = mul_add(p, x, 0x1.0f6783aa8283dp-18);
    p = mul_add(p, x, 0x1.3b2021c95c92ep-16);
    p = mul_add(p, x, 0x1.745ce1d7c98c7p-14);
    p = mul_add(p, x, 0x1.c71c724b3b67ap-12);
    p = mul_add(p, x, 0x1.24924924399e4p-9);
    p = mul_add(p, x, 0x1.9999999999d1p-7);
#else
    real x2 = x * x;
    real x4 = x2 * x2;
    real p2_2 = mul_add(0x1.745ce1d7c98c7p-14, x, 0x1.c71c724b3b67ap-12);
    real p4_2 = mul_add(0x1.0f6783aa8283dp-18, x, 0x1.3b2021c95c92ep-16);
    real p2_4 = mul_add(p4_2, x2, p2_2);
    real p2_8 = mul_add(0x1.0f0b84d451cd1p-20, x4, p2_4);
    real p = p2_8;
    p = mul_add(p, x, 0x1.24924924399e4p-9);
    p = mul_add(p, x, 0x1.9999999999d1p-7);
#endif
    return p;
}

// x^(1/3)
// for x from 0.7071 to 1.414, to 4.8e+6 / 2^53.
static real cbrt_estimate(real x) {
#ifdef FOR_GPU
    real p = 0x1.5fc90169a4e43p-7;
    p = mul_add(p, x, -0x1.d6e502f955e92p-4);
    p = mul_add(p, x, 0x1.1b3474ef8b99cp-1);
    p = mul_add(p, x, -0x1.93f9a1855fc22p+0);
    p = mul_add(p, x, 0x1.7bdfdfe6f3a87p+1);
    p = mul_add(p, x, -0x1.efeebf35e5405p+1);
    p = mul_add(p, x, 0x1.cf3b26aa5639p+1);
    p = mul_add(p, x, -0x1.4183a6f027b4p+1);
    p = mul_add(p, x, 0x1.9410d2bedce8bp+0);
    p = mul_add(p, x, 0x1.66b04691b9be6p-2);
#else
    real x2 = x * x;
    real x4 = x2 * x2;
    real p2_2 = mul_add(0x1.cf3b26aa5639p+1, x, -0x1.4183a6f027b4p+1);
    real p4_2 = mul_add(0x1.7bdfdfe6f3a87p+1, x, -0x1.efeebf35e5405p+1);
    real p6_2 = mul_add(0x1.1b3474ef8b99cp-1, x, -0x1.93f9a1855fc22p+0);
    real p8_2 = mul_add(0x1.5fc90169a4e43p-7, x, -0x1.d6e502f955e92p-4);
    real p2_4 = mul_add(p4_2, x2, p2_2);
    real p6_4 = mul_add(p8_2, x2, p6_2);
    real p2_8 = mul_add(p6_4, x4, p2_4);
    real p = p2_8;
    p = mul_add(p, x, 0x1.9410d2bedce8bp+0);
    p = mul_add(p, x, 0x1.66b04691b9be6p-2);
#endif
    return p;
}

// (sin r - r) / r^3 at x = r^2
// for x from 0.0 to 0.617, to 0.034 / 2^53.
static real sin_tail(real x) {
    real p = 0x1.5d8e2c5c63602p-33;
    p = mul_add(p, x, -0x1.ae5e54533f729p-26);
    p = mul_add(p, x, 0x1.71de355ede452p-19);
    p = mul_add(p, x, -0x1.a01a019bf1f8cp-13);
    p = mul_add(p, x, 0x1.111111110f75cp-7);
    p = mul_add(p, x, -0x1.5555555555548p-3);
    return p;
}

// (cos r - 1) / r^2 at x = r^2
// for x from 0.0 to 0.617, to 0.55 / 2^53.
static real cos_tail(real x) {
    real p = 0x1.1b8b4283fb51ep-29;
    p = mul_add(p, x, -0x1.27df44d529feap-22);
    p = mul_add(p, x, 0x1.a019f8197efa4p-16);
    p = mul_add(p, x, -0x1.6c16c16406b83p-10);
    p = mul_add(p, x, 0x1.555555554f065p-5);
    p = mul_add(p, x, -0x1.fffffffffff96p-2);
    return p;
}

// (asin r - r) / r^3 at x = r^2
// for x from 0.0 to 0.25, to 0.13 / 2^53.
static real asin_tail(real x) {
#ifdef FOR_GPU
    real p = 0x1.0568649ef4674p-5;
    p = mul_add(p, x, -0x1.09c4639bee667p-6);
    p = mul_add(p, x, 0x1.3feb3885738f4p-6);
    p = mul_add(p, x, 0x1.abdd26e751d0fp-8);
    p = mul_add(p, x, 0x1.8ec1673eba872p-7);
    p = mul_add(p, x, 0x1.c6fdfe7732fa5p-7);
    p = mul_add(p, x, 0x1.1c6bdea945e97p-6);
    p = mul_add(p, x, 0x1.6e89f47049243p-6);
    p = mul_add(p, x, 0x1.f1c72c3726286p-6);
    p = mul_add(p, x, 0x1.6db6db427f13p-5);
    p = mul_add(p, x, 0x1.333333336e7c1p-4);
    p = mul_add(p, x, 0x1.555555555539p-3);
#else
    real x2 = x * x;
    real x4 = x2 * x2;
    real x8 = x4 * x4;
    real p2_2 = mul_add(0x1.f1c72c3726286p-6, x, 0x1.6db6db427f13p-5);
    real p4_2 = mul_add(0x1.1c6bdea945e97p-6, x, 0x1.6e89f47049243p-6);
    real p6_2 = mul_add(0x1.8ec1673eba872p-7, x, 0x1.c6fdfe7732fa5p-7);
    real p8_2 = mul_add(0x1.3feb3885738f4p-6, x, 0x1.abdd26e751d0fp-8);
    real p10_2 = mul_add(0x1.0568649ef4674p-5, x, -0x1.09c4639bee667p-6);
    real p2_4 = mul_add(p4_2, x2, p2_2);
    real p6_4 = mul_add(p8_2, x2, p6_2);
    real p2_8 = mul_add(p6_4, x4, p2_4);
    real p2_16 = mul_add(p10_2, x8, p2_8);
    real p = p2_16;
    p = mul_add(p, x, 0x1.333333336e7c1p-4);
    p = mul_add(p, x, 0x1.555555555539p-3);
#endif
    return p;
}

// (atan r - r) / r^3 at x = r^2
// for x from 0.0 to 1.0, to 0.26 / 2^53.
static real atan_tail(real x) {
#ifdef FOR_GPU
    real p = -0x1.5393022a7c24bp-16;
    p = mul_add(p, x, 0x1.d358825f56f8dp-13);
    p = mul_add(p, x, -0x1.30f430c0e82c5p-10);
    p = mul_add(p, x, 0x1.f924579b2e36ap-9);
    p = mul_add(p, x, -0x1.2cd647eb75a0ap-7);
    p = mul_add(p, x, 0x1.16164f66c776p-6);
    p = mul_add(p, x, -0x1.a710f9a94eab2p-6);
    p = mul_add(p, x, 0x1.170db1c4a9c89p-5);
    p = mul_add(p, x, -0x1.4f40697555912p-5);
    p = mul_add(p, x, 0x1.7ee1dbdcbc91p-5);
    p = mul_add(p, x, -0x1.ad32023d181e9p-5);
    p = mul_add(p, x, 0x1.e177e75dd7c13p-5);
    p = mul_add(p, x, -0x1.1108985c84958p-4);
    p = mul_add(p, x, 0x1.3b12b2401b737p-4);
    p = mul_add(p, x, -0x1.745d0220311bap-4);
    p = mul_add(p, x, 0x1.c71c709cfbff7p-4);
    p = mul_add(p, x, -0x1.2492491f9c478p-3);
    p = mul_add(p, x, 0x1.9999999983f17p-3);
    p = mul_add(p, x, -0x1.555555555544ap-2);
#else
    real x2 = x * x;
    real x4 = x2 * x2;
    real x8 = x4 * x4;
    real x16 = x8 * x8;
    real p2_2 = mul_add(0x1.c71c709cfbff7p-4, x, -0x1.2492491f9c478p-3);
    real p4_2 = mul_add(0x1.3b12b2401b737p-4, x, -0x1.745d0220311bap-4);
    real p6_2 = mul_add(0x1.e177e75dd7c13p-5, x, -0x1.1108985c84958p-4);
    real p8_2 = mul_add(0x1.7ee1dbdcbc91p-5, x, -0x1.ad32023d181e9p-5);
    real p10_2 = mul_add(0x1.170db1c4a9c89p-5, x, -0x1.4f40697555912p-5);
    real p12_2 = mul_add(0x1.16164f66c776p-6, x, -0x1.a710f9a94eab2p-6);
    real p14_2 = mul_add(0x1.f924579b2e36ap-9, x, -0x1.2cd647eb75a0ap-7);
    real p16_2 = mul_add(0x1.d358825f56f8dp-13, x, -0x1.30f430c0e82c5p-10);
    real p2_4 = mul_add(p4_2, x2, p2_2);
    real p6_4 = mul_add(p8_2, x2, p6_2);
    real p10_4 = mul_add(p12_2, x2, p10_2);
    real p14_4 = mul_add(p16_2, x2, p14_2);
    real p2_8 = mul_add(p6_4, x4, p2_4);
    real p10_8 = mul_add(p14_4, x4, p10_4);
    real p2_16 = mul_add(p10_8, x8, p2_8);
    real p2_32 = mul_add(-0x1.5393022a7c24bp-16, x16, p2_16);
    real p = p2_32;
    p = mul_add(p, x, 0x1.9999999983f17p-3);
    p = mul_add(p, x, -0x1.555555555544ap-2);
#endif
    return p;
}

// erf(r) / r at x = r^2
// for x from 0.0 to 34.52, to 0.21 / 2^53.
static real erf_ratio(real x) {
#ifdef FOR_GPU
    real p = 0x1.2b8389243762p-56;
    p = mul_add(p, x, 0x1.998fffbd89595p-46);
    p = mul_add(p, x, 0x1.d7b174e294426p-39);
    p = mul_add(p, x, 0x1.76e6f8cb8cc4dp-33);
    p = mul_add(p, x, 0x1.cd28cb391417ap-28);
    p = mul_add(p, x, 0x1.67f863ef50939p-23);
    p = mul_add(p, x, 0x1.03d7282420f7ap-18);
    p = mul_add(p, x, 0x1.d916127eff7aep-15);
    p = mul_add(p, x, 0x1.be54e814bc835p-11);
    p = mul_add(p, x, 0x1.c048485fa21e4p-8);
    p = mul_add(p, x, 0x1.0e2ec4e619a25p-4);
    p = mul_add(p, x, 0x1.c10a9233d489fp-3);
    p = mul_add(p, x, 0x1.20dd750429b6dp+0);
    real q = 0x1.0620c67452505p-50;
    q = mul_add(q, x, 0x1.7aaf721358594p-42);
    q = mul_add(q, x, 0x1.bea8c9c864424p-36);
    q = mul_add(q, x, 0x1.32a3cc393b503p-30);
    q = mul_add(q, x, 0x1.2b305188c2e15p-25);
    q = mul_add(q, x, 0x1.bc338d088a21cp-21);
    q = mul_add(q, x, 0x1.01d8479266dbap-16);
    q = mul_add(q, x, 0x1.d6b5e2f4164eep-13);
    q = mul_add(q, x, 0x1.4e29e5618b247p-9);
    q = mul_add(q, x, 0x1.66982ffae4ce8p-6);
    q = mul_add(q, x, 0x1.1320c2c64be2fp-3);
    q = mul_add(q, x, 0x1.0e27a02d95fdep-1);
    q = mul_add(q, x, 0x1p+0);
#else
    real x2 = x * x;
    real x4 = x2 * x2;
    real x8 = x4 * x4;
    real p2_2 = mul_add(0x1.c048485fa21e4p-8, x, 0x1.0e2ec4e619a25p-4);
    real p4_2 = mul_add(0x1.d916127eff7aep-15, x, 0x1.be54e814bc835p-11);
    real p6_2 = mul_add(0x1.67f863ef50939p-23, x, 0x1.03d7282420f7ap-18);
    real p8_2 = mul_add(0x1.76e6f8cb8cc4dp-33, x, 0x1.cd28cb391417ap-28);
    real p10_2 = mul_add(0x1.998fffbd89595p-46, x, 0x1.d7b174e294426p-39);
    real p2_4 = mul_add(p4_2, x2, p2_2);
    real p6_4 = mul_add(p8_2, x2, p6_2);
    real p10_4 = mul_add(0x1.2b8389243762p-56, x2, p10_2);
    real p2_8 = mul_add(p6_4, x4, p2_4);
    real p2_16 = mul_add(p10_4, x8, p2_8);
    real p = p2_16;
    p = mul_add(p, x, 0x1.c10a9233d489fp-3);
    p = mul_add(p, x, 0x1.20dd750429b6dp+0);
    real q2_2 = mul_add(0x1.66982ffae4ce8p-6, x, 0x1.1320c2c64be2fp-3);
    real q4_2 = mul_add(0x1.d6b5e2f4164eep-13, x, 0x1.4e29e5618b247p-9);
    real q6_2 = mul_add(0x1.bc338d088a21cp-21, x, 0x1.01d8479266dbap-16);
    real q8_2 = mul_add(0x1.32a3cc393b503p-30, x, 0x1.2b305188c2e15p-25);
    real q10_2 = mul_add(0x1.7aaf721358594p-42, x, 0x1.bea8c9c864424p-36);
    real q2_4 = mul_add(q4_2, x2, q2_2);
    real q6_4 = mul_add(q8_2, x2, q6_2);
    real q10_4 = mul_add(0x1.0620c67452505p-50, x2, q10_2);
    real q2_8 = mul_add(q6_4, x4, q2_4);
    real q2_16 = mul_add(q10_4, x8, q2_8);
    real q = q2_16;
    q = mul_add(q, x, 0x1.0e27a02d95fdep-1);
    q = mul_add(q, x, 0x1p+0);
#endif
    return rough_quotient(p, q);
}

// erfc(x) e^(x^2)
// for x from 0.0 to 27.5, to 0.85 / 2^53.
static real erfc_ratio(real x) {
#ifdef FOR_GPU
    real p = 0x1.05eebfef29e21p-14;
    p = mul_add(p, x, 0x1.3776c108fdbd7p-10);
    p = mul_add(p, x, 0x1.6aa1267a0502fp-7);
    p = mul_add(p, x, 0x1.0b67283ee3efcp-4);
    p = mul_add(p, x, 0x1.112f89d3cd08ep-2);
    p = mul_add(p, x, 0x1.8f9f9f7b5989fp-1);
    p = mul_add(p, x, 0x1.a291bf56d513p+0);
    p = mul_add(p, x, 0x1.2ff1419d5cea3p+1);
    p = mul_add(p, x, 0x1.186f0f985fd8ap+1);
    p = mul_add(p, x, 0x1p+0);
    real q = 0x1.d043730c244b2p-14;
    q = mul_add(q, x, 0x1.140715ff3f287p-9);
    q = mul_add(q, x, 0x1.42475e7eb0024p-6);
    q = mul_add(q, x, 0x1.de45b7b43786bp-4);
    q = mul_add(q, x, 0x1.ee31fbb0edaacp-2);
    q = mul_add(q, x, 0x1.70b2e3a00935ep+0);
    q = mul_add(q, x, 0x1.8ff9132adec38p+1);
    q = mul_add(q, x, 0x1.3618b61ec6efap+2);
    q = mul_add(q, x, 0x1.47ad27536fb17p+2);
    q = mul_add(q, x, 0x1.a8ddca1a74b2bp+1);
    q = mul_add(q, x, 0x1p+0);
#else
    real x2 = x * x;
    real x4 = x2 * x2;
    real x8 = x4 * x4;
    real p2_2 = mul_add(0x1.a291bf56d513p+0, x, 0x1.2ff1419d5cea3p+1);
    real p4_2 = mul_add(0x1.112f89d3cd08ep-2, x, 0x1.8f9f9f7b5989fp-1);
    real p6_2 = mul_add(0x1.6aa1267a0502fp-7, x, 0x1.0b67283ee3efcp-4);
    real p8_2 = mul_add(0x1.05eebfef29e21p-14, x, 0x1.3776c108fdbd7p-10);
    real p2_4 = mul_add(p4_2, x2, p2_2);
    real p6_4 = mul_add(p8_2, x2, p6_2);
    real p2_8 = mul_add(p6_4, x4, p2_4);
    real p = p2_8;
    p = mul_add(p, x, 0x1.186f0f985fd8ap+1);
    p = mul_add(p, x, 0x1p+0);
    real q2_2 = mul_add(0x1.3618b61ec6efap+2, x, 0x1.47ad27536fb17p+2);
    real q4_2 = mul_add(0x1.70b2e3a00935ep+0, x, 0x1.8ff9132adec38p+1);
    real q6_2 = mul_add(0x1.de45b7b43786bp-4, x, 0x1.ee31fbb0edaacp-2);
    real q8_2 = mul_add(0x1.140715ff3f287p-9, x, 0x1.42475e7eb0024p-6);
    real q2_4 = mul_add(q4_2, x2, q2_2);
    real q6_4 = mul_add(q8_2, x2, q6_2);
    real q2_8 = mul_add(q6_4, x4, q2_4);
    real q2_16 = mul_add(0x1.d043730c244b2p-14, x8, q2_8);
    real q = q2_16;
    q = mul_add(q, x, 0x1.a8ddca1a74b2bp+1);
    q = mul_add(q, x, 0x1p+0);
#endif
    return rough_quotient(p, q);
}

// log gamma(2 + x) / x
// for x from -0.5 to 0.5, to 0.95 / 2^53.
static real log_gamma_slope(real x) {
#ifdef FOR_GPU
    real p = -0x1.4b0c57da78659p-21;
    p = mul_add(p, x, 0x1.461fcbaa40418p-20);
    p = mul_add(p, x, -0x1.0442833918809p-19);
    p = mul_add(p, x, 0x1.1da3af0df2766p-18);
    p = mul_add(p, x, -0x1.3dc691d3c8ebep-17);
    p = mul_add(p, x, 0x1.58860ee874cf6p-16);
    p = mul_add(p, x, -0x1.78d2a049913d3p-15);
    p = mul_add(p, x, 0x1.a123b013f4586p-14);
    p = mul_add(p, x, -0x1.d3fd992aeceeap-13);
    p = mul_add(p, x, 0x1.0b36b9250078p-11);
    p = mul_add(p, x, -0x1.38ac5ba12021dp-10);
    p = mul_add(p, x, 0x1.7add6e954d276p-9);
    p = mul_add(p, x, -0x1.e404fc22853a3p-8);
    p = mul_add(p, x, 0x1.51322ac7e622cp-6);
    p = mul_add(p, x, -0x1.13e001a557399p-4);
    p = mul_add(p, x, 0x1.4a34cc4a60f94p-2);
    p = mul_add(p, x, 0x1.b0ee6072093cep-2);
#else
    real x2 = x * x;
    real x4 = x2 * x2;
    real x8 = x4 * x4;
    real p2_2 = mul_add(0x1.51322ac7e622cp-6, x, -0x1.13e001a557399p-4);
    real p4_2 = mul_add(0x1.7add6e954d276p-9, x, -0x1.e404fc22853a3p-8);
    real p6_2 = mul_add(0x1.0b36b9250078p-11, x, -0x1.38ac5ba12021dp-10);
    real p8_2 = mul_add(0x1.a123b013f4586p-14, x, -0x1.d3fd992aeceeap-13);
    real p10_2 = mul_add(0x1.58860ee874cf6p-16, x, -0x1.78d2a049913d3p-15);
    real p12_2 = mul_add(0x1.1da3af0df2766p-18, x, -0x1.3dc691d3c8ebep-17);
    real p14_2 = mul_add(0x1.461fcbaa40418p-20, x, -0x1.0442833918809p-19);
    real p2_4 = mul_add(p4_2, x2, p2_2);
    real p6_4 = mul_add(p8_2, x2, p6_2);
    real p10_4 = mul_add(p12_2, x2, p10_2);
    real p14_4 = mul_add(-0x1.4b0c57da78659p-21, x2, p14_2);
    real p2_8 = mul_add(p6_4, x4, p2_4);
    real p10_8 = mul_add(p14_4, x4, p10_4);
    real p2_16 = mul_add(p10_8, x8, p2_8);
    real p = p2_16;
    p = mul_add(p, x, 0x1.4a34cc4a60f94p-2);
    p = mul_add(p, x, 0x1.b0ee6072093cep-2);
#endif
    return p;
}

// (1 / gamma(1 + x) - 1) / x
// for x from -0.5 to 0.5, to 0.078 / 2^53.
static real reciprocal_gamma_tail(real x) {
#ifdef FOR_GPU
    real p = 0x1.65583b7943437p-28;
    p = mul_add(p, x, 0x1.4e343688e4a64p-28);
    p = mul_add(p, x, -0x1.b9e49f238bfaep-23);
    p = mul_add(p, x, 0x1.304ac3dc45094p-20);
    p = mul_add(p, x, -0x1.4fa9e52e5e69cp-20);
    p = mul_add(p, x, -0x1.51cf1789a0ab9p-16);
    p = mul_add(p, x, 0x1.0c8a777974593p-13);
    p = mul_add(p, x, -0x1.c364fc1979b14p-13);
    p = mul_add(p, x, -0x1.317112c96bf7cp-10);
    p = mul_add(p, x, 0x1.d919c5268d179p-8);
    p = mul_add(p, x, -0x1.3b4af2848d6e5p-7);
    p = mul_add(p, x, -0x1.59af103c32398p-5);
    p = mul_add(p, x, 0x1.5512320b44008p-3);
    p = mul_add(p, x, -0x1.5815e8fa270cep-5);
    p = mul_add(p, x, -0x1.4fcf4026afa2ep-1);
    p = mul_add(p, x, 0x1.2788cfc6fb619p-1);
#else
    real x2 = x * x;
    real x4 = x2 * x2;
    real x8 = x4 * x4;
    real p2_2 = mul_add(0x1.5512320b44008p-3, x, -0x1.5815e8fa270cep-5);
    real p4_2 = mul_add(-0x1.3b4af2848d6e5p-7, x, -0x1.59af103c32398p-5);
    real p6_2 = mul_add(-0x1.317112c96bf7cp-10, x, 0x1.d919c5268d179p-8);
    real p8_2 = mul_add(0x1.0c8a777974593p-13, x, -0x1.c364fc1979b14p-13);
    real p10_2 = mul_add(-0x1.4fa9e52e5e69cp-20, x, -0x1.51cf1789a0ab9p-16);
    real p12_2 = mul_add(-0x1.b9e49f238bfaep-23, x, 0x1.304ac3dc45094p-20);
    real p14_2 = mul_add(0x1.65583b7943437p-28, x, 0x1.4e343688e4a64p-28);
    real p2_4 = mul_add(p4_2, x2, p2_2);
    real p6_4 = mul_add(p8_2, x2, p6_2);
    real p10_4 = mul_add(p12_2, x2, p10_2);
    real p2_8 = mul_add(p6_4, x4, p2_4);
    real p10_8 = mul_add(p14_2, x4, p10_4);
    real p2_16 = mul_add(p10_8, x8, p2_8);
    real p = p2_16;
    p = mul_add(p, x, -0x1.4fcf4026afa2ep-1);
    p = mul_add(p, x, 0x1.2788cfc6fb619p-1);
#endif
    return p;
}

// r times the rest of Stirling's formula at x = 1 / r^2
// for x from 0.0 to 0.01384, to 0.0094 / 2^53.
static real stirling_tail(real x) {
    real p = -0x1.b3b687fe4f5f4p-10;
    p = mul_add(p, x, 0x1.b719125ca3265p-11);
    p = mul_add(p, x, -0x1.380ee17f4ee46p-11);
    p = mul_add(p, x, 0x1.a019fce8e0714p-11);
    p = mul_add(p, x, -0x1.6c16c16b924b2p-9);
    p = mul_add(p, x, 0x1.555555555554dp-4);
    return p;
}
