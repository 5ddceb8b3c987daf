// The math functions in single precision.
#include "float.h"

#include "functions.h"
#include "vectors.h"
#include "reduced_accuracy.h"
