// The hardware's approximations.
#pragma once

#include "target.h"

// Two units in the last place at most, with subnormal numbers.
float near_exp2(float x) NVVM("ex2.approx.f32");
float near_rsqrt(float x) NVVM("rsqrt.approx.f");
float near_sqrt(float x) NVVM("sqrt.approx.f");
float near_quotient(float x, float y) NVVM("div.full");
double near_double_rsqrt(double x) NVVM("rsqrt.approx.d");
// Likewise, but between 1/2 and 2 it is off by up to 2^-22.
float near_log2(float x) NVVM("lg2.approx.f");
// From 0 to 1, and 0 for NaN.
float saturated(float x) NVVM("saturate.f");
// These take subnormal numbers for 0. The first has 20 bits.
double quick_double_inverse(double x) NVVM("rcp.approx.ftz.d");
float quick_exp2(float x) NVVM("ex2.approx.ftz.f32");
float quick_log2(float x) NVVM("lg2.approx.ftz.f");
float quick_sin(float x) NVVM("sin.approx.ftz.f");
float quick_cos(float x) NVVM("cos.approx.ftz.f");
float quick_sqrt(float x) NVVM("sqrt.approx.ftz.f");
float quick_rsqrt(float x) NVVM("rsqrt.approx.ftz.f");
float quick_inverse(float x) NVVM("rcp.approx.ftz.f");
float quick_quotient(float x, float y) NVVM("div.approx.ftz.f");
