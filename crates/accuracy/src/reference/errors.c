// Measures errors. This part is in C because Rust has no type wider than double.

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <tgmath.h>

#define PI 3.14159265358979323846264338327950288L

typedef struct {
    int digits, max_exponent;
} Format;

#define wide double
#define NAMED(name) name##_in_double
#include "truth.h"
#undef wide
#undef NAMED

#define wide long double
#define NAMED(name) name##_in_long_double
#include "truth.h"

static const struct {
    const char *name;
    double (*in_double)(double, double, double, const Format *);
    long double (*in_long_double)(long double, long double, long double, const Format *);
} FUNCTIONS[] = {
#define DEFINE(name, value) {#name, true_##name##_in_double, true_##name##_in_long_double},
#include "values.h"
};

// A sample is three arguments and a result. Gives each one's error, in units in the last place, or returns
// false if no function has this name.
bool measure_errors(const char *name, Format format, const double (*samples)[4], double *errors, size_t count) {
    for (size_t f = 0; f < sizeof FUNCTIONS / sizeof *FUNCTIONS; f++) {
        if (strcmp(FUNCTIONS[f].name, name) != 0) continue;
        for (size_t i = 0; i < count; i++) {
            const double *s = samples[i];
            if (format.digits <= 32) {
                errors[i] = error_in_double(s[3], FUNCTIONS[f].in_double(s[0], s[1], s[2], &format), &format);
            } else {
                long double truth = FUNCTIONS[f].in_long_double(s[0], s[1], s[2], &format);
                errors[i] = error_in_long_double(s[3], truth, &format);
            }
        }
        return true;
    }
    return false;
}
