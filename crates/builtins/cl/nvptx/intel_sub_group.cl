#include "target.h"

#include "group/intel_sub_group.cl"
