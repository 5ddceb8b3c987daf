// Every other overload of the functions of `REAL`, made from the scalar ones.

#include "names.h"

#define VECTORS_OF_ONE(T, name) SPLIT1(T, name, T)
#define VECTORS_OF_TWO(T, name) SPLIT2(T, name, T, T)
#define VECTORS_WITH_INTEGER(T, name) SPLIT2(T, name, T, int)

EACH_OF_ONE(VECTORS_OF_ONE, REAL)
EACH_OF_TWO(VECTORS_OF_TWO, REAL)
EACH_WITH_INTEGER(VECTORS_WITH_INTEGER, REAL)
SPLIT1(int, ilogb, REAL)
SPLIT1(REAL, nan, WORD)
SPLIT2(REAL, nextafter, REAL, REAL)
SPLAT2(REAL, ldexp, int)
SPLIT1_OUT(REAL, fract, REAL)
SPLIT1_OUT(REAL, modf, REAL)
SPLIT1_OUT(REAL, sincos, REAL)
SPLIT1_OUT(REAL, frexp, int)
SPLIT1_OUT(REAL, lgamma_r, int)
SPLIT2_OUT(REAL, remquo, int)
