// cl_khr_extended_bit_ops. OpenCL C reduces a shift's count modulo the width, so none here makes poison.
#include "overloads.h"

static ulong ones(uint count) { return count >= 64 ? ULONG_MAX : (1UL << count) - 1; }

#define BIT_FIELDS(T, N)                                                                          \
    OVERLOAD T##N bit_reverse(T##N x) { return __builtin_elementwise_bitreverse(x); }             \
    OVERLOAD T##N bitfield_insert(T##N base, T##N insert, uint offset, uint count) {              \
        T field = ones(count) << offset;                                                          \
        T##N moved = AS(T##N, (UNSIGNED(T, N))(AS(UNSIGNED(T, N), insert) << offset));            \
        return (base & (T)~field) | (moved & field);                                              \
    }                                                                                             \
    OVERLOAD UNSIGNED(T, N) bitfield_extract_unsigned(T##N base, uint offset, uint count) {       \
        return AS(UNSIGNED(T, N), base) >> offset & (UNSIGNED(T, ))ones(count);                   \
    }                                                                                             \
    OVERLOAD SIGNED(T, N) bitfield_extract_signed(T##N base, uint offset, uint count) {           \
        UNSIGNED(T, ) sign = ones(count) ^ ones(count) >> 1;                                      \
        UNSIGNED(T, N) extended = (bitfield_extract_unsigned(base, offset, count) ^ sign) - sign; \
        return AS(SIGNED(T, N), extended);                                                        \
    }
EACH_INTEGER(EACH_WIDTH, BIT_FIELDS)
