// 2,000 statements in doubles without a branch, as computer algebra writes them, with far more live values than
// registers. Every index is a constant. The inputs stay in use to the end, so that each work-item's result is its own.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define INPUTS 16
#define TERMS 144
#define TERM(i) t[INPUTS + (i) % TERMS]
#define ANY(i, factor) t[(i) * factor % 1009 % (INPUTS + TERMS)]

#define START(i) TERM(i) = t[(i) % INPUTS];
#define STEP(i) TERM(i) = (TERM((i) + TERMS - 1) * (((i) % 97 + 1) / 128.0) + ANY(i, 389)) / (1.5 + ANY(i, 577) * ANY(i, 811));
#define INPUT(i) t[i] = in[id + (i) * get_global_size(0)];

#define TIMES4(f, i) f(i) f(i + 1) f(i + 2) f(i + 3)
#define TIMES16(f, i) TIMES4(f, i) TIMES4(f, i + 4) TIMES4(f, i + 8) TIMES4(f, i + 12)
#define TIMES48(f, i) TIMES16(f, i) TIMES16(f, i + 16) TIMES16(f, i + 32)
#define TIMES80(f, i) TIMES48(f, i) TIMES16(f, i + 48) TIMES16(f, i + 64)
#define TIMES400(f, i) TIMES80(f, i) TIMES80(f, i + 80) TIMES80(f, i + 160) TIMES80(f, i + 240) TIMES80(f, i + 320)

__kernel void long_formula(__global const double *in, __global double *out)
{
    size_t id = get_global_id(0);
    double t[INPUTS + TERMS];
    TIMES16(INPUT, 0)
    TIMES48(START, 0) TIMES48(START, 48) TIMES48(START, 96)
    TIMES400(STEP, 0) TIMES400(STEP, 400) TIMES400(STEP, 800) TIMES400(STEP, 1200) TIMES400(STEP, 1600)
    out[id] = TERM(1999);
}
