// Fences, each no wider than it has to be.
#include "intrinsics.h"
#include "target.h"

// The compiler weakens this one to acquiring and releasing.
void block_fence(void) NVVM("membar.cta");
void device_fence(void) NVVM("membar.gl");

static bool reaches_other_groups(cl_mem_fence_flags flags, memory_scope scope) {
    return (flags & ~CLK_LOCAL_MEM_FENCE) &&
           (scope == memory_scope_device || scope == memory_scope_all_svm_devices);
}

OVERLOAD void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    if (order == memory_order_relaxed)
        return;
    if (reaches_other_groups(flags, scope) || order == memory_order_seq_cst)
        device_fence();
    else
        block_fence();
}

OVERLOAD void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    if (reaches_other_groups(flags, scope))
        device_fence();
    __bh_barrier();
    if (reaches_other_groups(flags, scope))
        device_fence();
}

OVERLOAD void mem_fence(cl_mem_fence_flags flags) { atomic_work_item_fence(flags, memory_order_acq_rel, memory_scope_device); }
OVERLOAD void read_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }
OVERLOAD void write_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }
