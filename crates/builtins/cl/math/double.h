// `real` is double.
#include "intrinsics.h"
#include "overloads.h"

#define REAL double
#define WORD ulong
#define REAL_BITS 64
#define FRACTION_BITS 52
#define MAX_EXPONENT 1023
typedef double real;
typedef ulong word;
typedef long signed_word;

#include "arithmetic.h"
#include "derived/double.h"
