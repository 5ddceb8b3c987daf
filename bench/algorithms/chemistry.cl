// Reaction rates in double precision: long, straight code full of exp, log and pow, on arrays of species.
#define RATE(i, a, b, e) rates[i * n + cell] = exp(a + b * logarithm - (e) * inverse)
#define FOUR(i) RATE(i, 1.5, 0.3, 900.0 + i); RATE((i + 1), 2.5, -0.2, 400.0 + i); \
                RATE((i + 2), 0.5, 0.7, 1500.0 + i); FALL_OFF((i + 3))
#define FALL_OFF(i) { double p = rates[(i - 1) * n + cell] / rates[(i - 2) * n + cell], l = log10(fmax(p, 1e-200)); \
                      rates[i * n + cell] = p / (1 + p) * pow(0.6 + 0.01 * i, 1 / (1 + l * l)); }

__kernel void chemistry(__global const double *temperatures, __global double *rates, int n)
{
    int cell = get_global_id(0);
    double logarithm = log(temperatures[cell]), inverse = 1 / temperatures[cell];
    FOUR(0) FOUR(4) FOUR(8) FOUR(12) FOUR(16) FOUR(20)
}
