#include "target.h"

#include "image/read.cl"
