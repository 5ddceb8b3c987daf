#include "target.h"

#include "atomic/legacy.cl"
