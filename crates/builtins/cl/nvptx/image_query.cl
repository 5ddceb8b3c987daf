#include "target.h"

#include "image/query.cl"
