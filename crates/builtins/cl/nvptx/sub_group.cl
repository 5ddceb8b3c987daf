#include "target.h"

#include "group/sub_group.cl"
