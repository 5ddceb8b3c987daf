// Where a generic pointer points. Clang turns `to_global` and its kin into calls of these names.
#include "intrinsics.h"
#include "overloads.h"

local void *__to_local(generic void *p) { return __bh_is_local((ulong)p) ? (local void *)p : 0; }

private void *__to_private(generic void *p) { return __bh_is_private((ulong)p) ? (private void *)p : 0; }

global void *__to_global(generic void *p) {
    return __bh_is_local((ulong)p) | __bh_is_private((ulong)p) ? 0 : (global void *)p;
}

OVERLOAD cl_mem_fence_flags get_fence(const generic void *p) {
    return __bh_is_local((ulong)p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

OVERLOAD cl_mem_fence_flags get_fence(generic void *p) { return get_fence((const generic void *)p); }
