// What the library asks of the vectoriser (`crates/spmd`), which gives these functions their meaning.
#pragma once

#define BH_QUERY(name)                                    \
    __attribute__((const)) ulong __bh_##name##_x(void); \
    __attribute__((const)) ulong __bh_##name##_y(void); \
    __attribute__((const)) ulong __bh_##name##_z(void);

BH_QUERY(global_id)
BH_QUERY(local_id)
BH_QUERY(group_id)
BH_QUERY(global_size)
BH_QUERY(global_offset)
BH_QUERY(local_size)
BH_QUERY(enqueued_local_size)
BH_QUERY(num_groups)
__attribute__((const)) ulong __bh_work_dim(void);
__attribute__((const)) ulong __bh_local_linear_id(void);

// The `Launch` of the launch ABI, which printf needs.
__attribute__((const)) global void *__bh_launch(void);

// Orders both local and global memory within the group.
__attribute__((convergent)) void __bh_barrier(void);

// Local memory for collectives: one `ulong` for each work-item of the largest group, and 16 more.
__attribute__((const)) local ulong *__bh_group_scratch(void);

// Where a generic address points: 1 or 0.
__attribute__((const)) uint __bh_is_local(ulong address);
__attribute__((const)) uint __bh_is_private(ulong address);

// A sub-group is so many consecutive linear local ids, and runs in step. The compiler puts in 8, 16 or 32.
__attribute__((const)) uint __bh_sub_group_size(void);
// The same if the kernel asks for it, and otherwise 0.
__attribute__((const)) uint __bh_required_sub_group_size(void);
// The place in the sub-group, in a form that is constant in vector code. Only functions that shuffle may use it.
__attribute__((const)) uint __bh_sub_group_lane(void);
// Bit n of a ballot is set if item n of the sub-group is active and passes a value other than 0.
__attribute__((convergent)) uint __bh_sub_group_ballot(uint vote);
// The value of item `from % size`, which is unspecified if that item is not active.
__attribute__((convergent)) uint __bh_sub_group_shuffle32(uint value, uint from);
__attribute__((convergent)) ulong __bh_sub_group_shuffle64(ulong value, uint from);
__attribute__((convergent)) void __bh_sub_group_barrier(void);

// The hardware's estimate of 1 / sqrt(x), for normal x, with a relative error below 2^-11.
// It is the same at every width. Zero and subnormal x may give infinity.
__attribute__((const)) float __bh_rsqrt_estimate(float x);

// Facts about the target, 1 or 0, which the compiler replaces by constants. `noinline` functions may ask too.
// A fused multiply-add is one instruction, and `llvm.fmuladd` becomes one.
__attribute__((const)) uint __bh_has_fma(void);
// The estimate above is within 2^-14, for subnormal x too.
__attribute__((const)) uint __bh_has_fine_rsqrt(void);
// Scaling by a power of two is one instruction.
__attribute__((const)) uint __bh_has_ldexp(void);
