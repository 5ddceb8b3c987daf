// Macros that make a built-in's overloads.
//
// A type is written as an element `T` and a width `N`, which is empty for a scalar. The `EACH_*` lists
// compose: `EACH_INTEGER(EACH_WIDTH, M, x)` expands `M(T, N, x)` for every integer type and width.
//
// The build inlines each `static` function that is not `noinline`. A call to a built-in stays a call
// until a kernel is compiled.
#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define OVERLOAD __attribute__((overloadable))

#define PASTE_NOW(a, b) a##b
#define PASTE(a, b) PASTE_NOW(a, b)

#define EACH_SIGNED(M, ...) \
    M(char, ##__VA_ARGS__) M(short, ##__VA_ARGS__) M(int, ##__VA_ARGS__) M(long, ##__VA_ARGS__)
#define EACH_UNSIGNED(M, ...) \
    M(uchar, ##__VA_ARGS__) M(ushort, ##__VA_ARGS__) M(uint, ##__VA_ARGS__) M(ulong, ##__VA_ARGS__)
#define EACH_INTEGER(M, ...) EACH_SIGNED(M, ##__VA_ARGS__) EACH_UNSIGNED(M, ##__VA_ARGS__)
#define EACH_FLOAT(M, ...) M(half, ##__VA_ARGS__) M(float, ##__VA_ARGS__) M(double, ##__VA_ARGS__)
#define EACH_TYPE(M, ...) EACH_INTEGER(M, ##__VA_ARGS__) EACH_FLOAT(M, ##__VA_ARGS__)

#define EACH_VECTOR(T, M, ...)                                           \
    M(T, 2, ##__VA_ARGS__) M(T, 3, ##__VA_ARGS__) M(T, 4, ##__VA_ARGS__) \
    M(T, 8, ##__VA_ARGS__) M(T, 16, ##__VA_ARGS__)
#define EACH_WIDTH(T, M, ...) M(T, , ##__VA_ARGS__) EACH_VECTOR(T, M, ##__VA_ARGS__)

// The integer types whose elements have the size of `T`.
#define SIGNED(T, N) PASTE(SIGNED_##T, N)
#define UNSIGNED(T, N) PASTE(PASTE(u, SIGNED_##T), N)
#define SIGNED_char char
#define SIGNED_uchar char
#define SIGNED_short short
#define SIGNED_ushort short
#define SIGNED_half short
#define SIGNED_int int
#define SIGNED_uint int
#define SIGNED_float int
#define SIGNED_long long
#define SIGNED_ulong long
#define SIGNED_double long

#define BITS(T) (8 * (int)sizeof(T))

// `BY_SHAPE(N, scalar, vector)` is one of its last two arguments.
#define BY_SHAPE(N, scalar, vector) BY_SHAPE_##N(scalar, vector)
#define BY_SHAPE_(scalar, vector) scalar
#define BY_SHAPE_2(scalar, vector) vector
#define BY_SHAPE_3(scalar, vector) vector
#define BY_SHAPE_4(scalar, vector) vector
#define BY_SHAPE_8(scalar, vector) vector
#define BY_SHAPE_16(scalar, vector) vector

// The same bits as another type, and C's conversion of each element to `T`.
#define AS(type, x) __builtin_astype((x), type)
#define CAST(T, N, x) BY_SHAPE(N, ((T)(x)), __builtin_convertvector((x), PASTE(T, N)))

// The two parts into which a vector is split, and their widths.
#define LOW(N, x) (x).LOW_##N
#define HIGH(N, x) (x).HIGH_##N
#define LOW_2 s0
#define HIGH_2 s1
#define LOW_3 s01
#define HIGH_3 s2
#define LOW_4 lo
#define HIGH_4 hi
#define LOW_8 lo
#define HIGH_8 hi
#define LOW_16 lo
#define HIGH_16 hi

// `SPLIT1(R, name, A)` makes every `RN name(AN)` from the scalar `R name(A)`; likewise for more arguments.
#define SPLIT1(R, name, A) EACH_VECTOR(R, SPLIT1_AT, name, A)
#define SPLIT2(R, name, A, B) EACH_VECTOR(R, SPLIT2_AT, name, A, B)
#define SPLIT3(R, name, A, B, C) EACH_VECTOR(R, SPLIT3_AT, name, A, B, C)
#define SPLIT1_AT(R, N, name, A) \
    OVERLOAD R##N name(A##N a) { return (R##N)(name(LOW(N, a)), name(HIGH(N, a))); }
#define SPLIT2_AT(R, N, name, A, B)                                              \
    OVERLOAD R##N name(A##N a, B##N b) {                                         \
        return (R##N)(name(LOW(N, a), LOW(N, b)), name(HIGH(N, a), HIGH(N, b))); \
    }
#define SPLIT3_AT(R, N, name, A, B, C)                                                                  \
    OVERLOAD R##N name(A##N a, B##N b, C##N c) {                                                        \
        return (R##N)(name(LOW(N, a), LOW(N, b), LOW(N, c)), name(HIGH(N, a), HIGH(N, b), HIGH(N, c))); \
    }

// `SPLAT2(T, name, B)` makes every `TN name(TN, B)` from `TN name(TN, BN)`.
#define SPLAT2(T, name, B) EACH_VECTOR(T, SPLAT2_AT, name, B)
#define SPLAT2_AT(T, N, name, B) \
    OVERLOAD T##N name(T##N a, B b) { return name(a, (B##N)b); }

// `SPLIT1_OUT(T, name, O)` makes `TN name(TN, space ON *)` for every width and address space from the
// scalar `T name(T, private O *)`. `SPLIT2_OUT` does so for `T name(T, T, private O *)`.
#define SPLIT1_OUT(T, name, O) SPLIT_OUT(T, name, O, ONE_ARGUMENT)
#define SPLIT2_OUT(T, name, O) SPLIT_OUT(T, name, O, TWO_ARGUMENTS)
#define ONE_ARGUMENT(before, after) before a after
#define TWO_ARGUMENTS(before, after) before a after, before b after
#define SPLIT_OUT(T, name, O, ARGUMENTS)              \
    EACH_VECTOR(T, SPLIT_OUT_AT, name, O, ARGUMENTS)  \
    EACH_WIDTH(T, OUT_IN, name, O, ARGUMENTS, global) \
    EACH_WIDTH(T, OUT_IN, name, O, ARGUMENTS, local)  \
    EACH_WIDTH(T, OUT_IN, name, O, ARGUMENTS, generic)
#define SPLIT_OUT_AT(T, N, name, O, ARGUMENTS)                                                        \
    OVERLOAD T##N name(ARGUMENTS(T##N, ), private O##N *out) {                                        \
        __typeof__(LOW(N, (O##N)0)) low;                                                              \
        __typeof__(HIGH(N, (O##N)0)) high;                                                            \
        T##N result = (T##N)(name(ARGUMENTS(, .LOW_##N), &low), name(ARGUMENTS(, .HIGH_##N), &high)); \
        *out = (O##N)(low, high);                                                                     \
        return result;                                                                                \
    }
#define OUT_IN(T, N, name, O, ARGUMENTS, space)              \
    OVERLOAD T##N name(ARGUMENTS(T##N, ), space O##N *out) { \
        O##N second;                                         \
        T##N result = name(ARGUMENTS(, ), &second);          \
        *out = second;                                       \
        return result;                                       \
    }
