#include "hardware.h"

static OVERLOAD float root(float x) { return near_sqrt(x); }
static OVERLOAD double root(double x) { return __builtin_elementwise_sqrt(x); }

#define ROOT(x) root(x)
#define INVERSE_ROOT(x) rsqrt(x)

#include "geometric.cl"
