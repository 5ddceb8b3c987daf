// `real` is float.
#include "intrinsics.h"
#include "overloads.h"

#define REAL float
#define WORD uint
#define REAL_BITS 32
#define FRACTION_BITS 23
#define MAX_EXPONENT 127
typedef float real;
typedef uint word;
typedef int signed_word;

#include "arithmetic.h"
#include "derived/float.h"
