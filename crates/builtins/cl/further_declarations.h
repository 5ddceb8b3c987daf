// The built-ins of extensions that Clang's own table lacks. This is part of a program's prelude.
#define __BH_FUNCTION __attribute__((overloadable, convergent))

#ifdef cl_intel_subgroups
#define __BH_WIDTHS(M, T) M(T) M(T##2) M(T##3) M(T##4) M(T##8) M(T##16)
#define __BH_SHUFFLES(T)                                                                       \
    __BH_FUNCTION T intel_sub_group_shuffle(T, uint); __BH_FUNCTION T intel_sub_group_shuffle_xor(T, uint); \
    __BH_FUNCTION T intel_sub_group_shuffle_down(T, T, uint); __BH_FUNCTION T intel_sub_group_shuffle_up(T, T, uint);
#define __BH_BROADCAST(T) __BH_FUNCTION T intel_sub_group_broadcast(T, uint);
#define __BH_ALIASES(T, operation)                                                                   \
    __BH_FUNCTION T intel_sub_group_reduce_##operation(T);                                           \
    __BH_FUNCTION T intel_sub_group_scan_inclusive_##operation(T);                                   \
    __BH_FUNCTION T intel_sub_group_scan_exclusive_##operation(T);
#define __BH_WIDE(T) __BH_WIDTHS(__BH_SHUFFLES, T)
#define __BH_NARROW(T) \
    __BH_WIDE(T) __BH_WIDTHS(__BH_BROADCAST, T) __BH_ALIASES(T, add) __BH_ALIASES(T, min) __BH_ALIASES(T, max)
__BH_NARROW(char) __BH_NARROW(uchar) __BH_NARROW(short) __BH_NARROW(ushort)
__BH_WIDE(int) __BH_WIDE(uint) __BH_WIDE(long) __BH_WIDE(ulong) __BH_WIDE(half) __BH_WIDE(float) __BH_WIDE(double)

#ifdef __opencl_c_read_write_images
#define __BH_READ_WRITE(declarations) declarations
#else
#define __BH_READ_WRITE(declarations)
#endif
#define __BH_BLOCK(T, N, suffix)                                                                          \
    __BH_FUNCTION T##N intel_sub_group_block_read##suffix##N(const __global T *);                         \
    __BH_FUNCTION T##N intel_sub_group_block_read##suffix##N(__read_only image2d_t, int2);                \
    __BH_FUNCTION void intel_sub_group_block_write##suffix##N(__global T *, T##N);                        \
    __BH_FUNCTION void intel_sub_group_block_write##suffix##N(__write_only image2d_t, int2, T##N);        \
    __BH_READ_WRITE(__BH_FUNCTION T##N intel_sub_group_block_read##suffix##N(__read_write image2d_t, int2);) \
    __BH_READ_WRITE(__BH_FUNCTION void intel_sub_group_block_write##suffix##N(__read_write image2d_t, int2, T##N);)
#define __BH_BLOCKS(T, suffix)                                                  \
    __BH_BLOCK(T, , suffix) __BH_BLOCK(T, 2, suffix) __BH_BLOCK(T, 4, suffix)   \
    __BH_BLOCK(T, 8, suffix) __BH_BLOCK(T, 16, suffix)
__BH_BLOCKS(uint, ) __BH_BLOCKS(uchar, _uc) __BH_BLOCKS(ushort, _us) __BH_BLOCKS(uint, _ui) __BH_BLOCKS(ulong, _ul)
#endif

#if defined cl_khr_work_group_uniform_arithmetic && defined __opencl_c_work_group_collective_functions
#define __BH_COLLECTIVES(T, suffix)                                                        \
    __BH_FUNCTION T work_group_reduce##suffix(T); __BH_FUNCTION T work_group_scan_inclusive##suffix(T); \
    __BH_FUNCTION T work_group_scan_exclusive##suffix(T);
#define __BH_INTEGER(T) \
    __BH_COLLECTIVES(T, _mul) __BH_COLLECTIVES(T, _and) __BH_COLLECTIVES(T, _or) __BH_COLLECTIVES(T, _xor)
__BH_INTEGER(int) __BH_INTEGER(uint) __BH_INTEGER(long) __BH_INTEGER(ulong)
__BH_COLLECTIVES(half, _mul) __BH_COLLECTIVES(float, _mul) __BH_COLLECTIVES(double, _mul)
__BH_COLLECTIVES(int, _logical_and) __BH_COLLECTIVES(int, _logical_or) __BH_COLLECTIVES(int, _logical_xor)
#endif

#define __BH_BFLOAT16(N)                                                      \
    __BH_FUNCTION ushort##N intel_convert_bfloat16##N##_as_ushort##N(float##N); \
    __BH_FUNCTION float##N intel_convert_as_bfloat16##N##_float##N(ushort##N);
__BH_BFLOAT16() __BH_BFLOAT16(2) __BH_BFLOAT16(3) __BH_BFLOAT16(4) __BH_BFLOAT16(8) __BH_BFLOAT16(16)

#define __BH_BOXES(to, from)                                                                                        \
    __BH_FUNCTION event_t async_work_group_copy_2D2D(to void *, size_t, const from void *, size_t, size_t, size_t, \
                                                     size_t, size_t, size_t, event_t);                             \
    __BH_FUNCTION event_t async_work_group_copy_3D3D(to void *, size_t, const from void *, size_t, size_t, size_t, \
                                                     size_t, size_t, size_t, size_t, size_t, size_t, event_t);
__BH_BOXES(__local, __global) __BH_BOXES(__global, __local)
__BH_FUNCTION void async_work_group_copy_fence(cl_mem_fence_flags);
