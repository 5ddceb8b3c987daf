// The math functions in double precision.
#include "double.h"

#include "functions.h"
#include "vectors.h"
