#include "target.h"

#include "group/sub_group_arithmetic.cl"
