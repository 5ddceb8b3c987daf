#include "target.h"

#include "image/write.cl"
