// `cl_khr_kernel_clock`. The processor's counter runs at one rate on all cores, so it serves every scope.
#include "overloads.h"

#define CLOCK(scope)                                                                  \
    OVERLOAD ulong clock_read_##scope(void) { return __builtin_readcyclecounter(); } \
    OVERLOAD uint2 clock_read_hilo_##scope(void) { return as_uint2(clock_read_##scope()); }
CLOCK(device)
CLOCK(work_group)
CLOCK(sub_group)
