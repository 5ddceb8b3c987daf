// Barriers and fences.
#include "intrinsics.h"
#include "overloads.h"

// Real kernels rely on a barrier to order both kinds of memory, whatever their flags say.
OVERLOAD void barrier(cl_mem_fence_flags flags) { __bh_barrier(); }
OVERLOAD void work_group_barrier(cl_mem_fence_flags flags) { __bh_barrier(); }

OVERLOAD void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    atomic_work_item_fence(flags, memory_order_release, scope);
    __bh_barrier();
    atomic_work_item_fence(flags, memory_order_acquire, scope);
}

// A group runs on one thread, so only a wider scope over global memory concerns the processor.
OVERLOAD void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    bool wide = scope == memory_scope_device || scope == memory_scope_all_svm_devices;
    if (order == memory_order_relaxed)
        return;
    if (order == memory_order_seq_cst && wide && (flags & CLK_GLOBAL_MEM_FENCE))
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
    else
        __atomic_thread_fence(__ATOMIC_ACQ_REL);
}

// Kernels written for OpenCL 1 use these between groups too.
OVERLOAD void mem_fence(cl_mem_fence_flags flags) {
    atomic_work_item_fence(flags, memory_order_seq_cst, memory_scope_device);
}
OVERLOAD void read_mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_ACQUIRE); }
OVERLOAD void write_mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_RELEASE); }
