// The functions that have the same shape. Half precision takes them from single precision by rounding.
#pragma once

#define EACH_OF_ONE(M, T)                                                                              \
    M(T, acos) M(T, acosh) M(T, acospi) M(T, asin) M(T, asinh) M(T, asinpi) M(T, atan) M(T, atanh)     \
    M(T, atanpi) M(T, cbrt) M(T, cos) M(T, cosh) M(T, cospi) M(T, erf) M(T, erfc) M(T, exp)            \
    M(T, exp10) M(T, exp2) M(T, expm1) M(T, lgamma) M(T, log) M(T, log10) M(T, log1p) M(T, log2)       \
    M(T, logb) M(T, round) M(T, rsqrt) M(T, sin) M(T, sinh) M(T, sinpi) M(T, tan) M(T, tanh)           \
    M(T, tanpi) M(T, tgamma)
#define EACH_OF_TWO(M, T)                                                                              \
    M(T, atan2) M(T, atan2pi) M(T, fdim) M(T, fmod) M(T, hypot) M(T, maxmag) M(T, minmag) M(T, pow)    \
    M(T, powr) M(T, remainder)
#define EACH_WITH_INTEGER(M, T) M(T, ldexp) M(T, pown) M(T, rootn)
