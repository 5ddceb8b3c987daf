#include "target.h"

#include "group/sub_group_shuffle.cl"
