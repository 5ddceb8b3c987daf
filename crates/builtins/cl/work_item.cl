// Work-item functions. A dimension past the last has size 1 and index 0.
#include "intrinsics.h"
#include "overloads.h"

#define BY_DIMENSION(name, beyond)                                                    \
    OVERLOAD size_t get_##name(uint dimension) {                                      \
        ulong x = __bh_##name##_x(), y = __bh_##name##_y(), z = __bh_##name##_z();    \
        return dimension == 0 ? x : dimension == 1 ? y : dimension == 2 ? z : beyond; \
    }

BY_DIMENSION(global_id, 0)
BY_DIMENSION(local_id, 0)
BY_DIMENSION(group_id, 0)
BY_DIMENSION(global_offset, 0)
BY_DIMENSION(global_size, 1)
BY_DIMENSION(local_size, 1)
BY_DIMENSION(enqueued_local_size, 1)
BY_DIMENSION(num_groups, 1)

OVERLOAD uint get_work_dim(void) { return __bh_work_dim(); }

OVERLOAD size_t get_local_linear_id(void) { return __bh_local_linear_id(); }

OVERLOAD size_t get_global_linear_id(void) {
    ulong x = __bh_global_id_x() - __bh_global_offset_x();
    ulong y = __bh_global_id_y() - __bh_global_offset_y();
    ulong z = __bh_global_id_z() - __bh_global_offset_z();
    return (z * __bh_global_size_y() + y) * __bh_global_size_x() + x;
}
