// The atomic functions of OpenCL C 2.0 and later. Every scope is served as the widest.
#include "overloads.h"

#define LIST(...) __VA_ARGS__

// The forms that leave out the scope or the order, around the full one, whose body follows.
#define FORMS(R, name, parameters, arguments)                                                    \
    OVERLOAD R name##_explicit(LIST parameters, memory_order order, memory_scope scope);         \
    OVERLOAD R name##_explicit(LIST parameters, memory_order order) {                            \
        return name##_explicit(LIST arguments, order, memory_scope_device);                      \
    }                                                                                            \
    OVERLOAD R name parameters { return name##_explicit(LIST arguments, memory_order_seq_cst); } \
    OVERLOAD R name##_explicit(LIST parameters, memory_order order, memory_scope scope)

// A stronger order than the one asked for is always right, and only costs something in a store.
#define ORDERED(operation, ...)                                               \
    (order == memory_order_relaxed ? operation(__VA_ARGS__, __ATOMIC_RELAXED) \
                                   : operation(__VA_ARGS__, __ATOMIC_SEQ_CST))

// The object as an integer, which is all that the vectoriser has to know of atomics.
#define BITS_AT(T, space, p) ((space SIGNED(T, ) *)(p))
#define BITS_OF(T, x) AS(SIGNED(T, ), x)
#define FROM_BITS(T, bits) AS(T, (SIGNED(T, ))bits)

#define COMPARE_EXCHANGE(T, space, other, name)                                                       \
    OVERLOAD bool name##_explicit(volatile space atomic_##T *p, other T *expected, T x,               \
                                  memory_order success, memory_order failure, memory_scope scope) {   \
        SIGNED(T, ) seen = BITS_OF(T, *expected);                                                     \
        bool swapped = __atomic_compare_exchange_n(BITS_AT(T, space, p), &seen, BITS_OF(T, x), false, \
                                                   __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);               \
        if (!swapped)                                                                                 \
            *expected = AS(T, seen);                                                                  \
        return swapped;                                                                               \
    }                                                                                                 \
    OVERLOAD bool name##_explicit(volatile space atomic_##T *p, other T *expected, T x,               \
                                  memory_order success, memory_order failure) {                       \
        return name##_explicit(p, expected, x, success, failure, memory_scope_device);                \
    }                                                                                                 \
    OVERLOAD bool name(volatile space atomic_##T *p, other T *expected, T x) {                        \
        return name##_explicit(p, expected, x, memory_order_seq_cst, memory_order_seq_cst);           \
    }
#define COMPARE_EXCHANGES(T, space, other)                            \
    COMPARE_EXCHANGE(T, space, other, atomic_compare_exchange_strong) \
    COMPARE_EXCHANGE(T, space, other, atomic_compare_exchange_weak)
#define EXPECTED_IN_NAMED(T, space)                                        \
    COMPARE_EXCHANGES(T, space, global) COMPARE_EXCHANGES(T, space, local) \
    COMPARE_EXCHANGES(T, space, private)
#define EXPECTED_IN_GENERIC(T, space) COMPARE_EXCHANGES(T, space, generic)

#define MOVES(T, space)                                                                  \
    FORMS(T, atomic_load, (volatile space atomic_##T *p), (p)) {                         \
        return FROM_BITS(T, ORDERED(__atomic_load_n, BITS_AT(T, space, p)));               \
    }                                                                                    \
    FORMS(void, atomic_store, (volatile space atomic_##T *p, T x), (p, x)) {             \
        if (order == memory_order_release)                                               \
            __atomic_store_n(BITS_AT(T, space, p), BITS_OF(T, x), __ATOMIC_RELEASE);     \
        else                                                                             \
            ORDERED(__atomic_store_n, BITS_AT(T, space, p), BITS_OF(T, x));              \
    }                                                                                    \
    FORMS(T, atomic_exchange, (volatile space atomic_##T *p, T x), (p, x)) {             \
        return FROM_BITS(T, ORDERED(__atomic_exchange_n, BITS_AT(T, space, p), BITS_OF(T, x))); \
    }
#define ACCESSES(T, space, EXPECTED)                                                    \
    OVERLOAD void atomic_init(volatile space atomic_##T *p, T x) { *(space T *)p = x; } \
    MOVES(T, space) EXPECTED(T, space)

#define FETCH(T, Operand, space, operation)                                                 \
    FORMS(T, atomic_fetch_##operation, (volatile space atomic_##T *p, Operand x), (p, x)) { \
        return ORDERED(__atomic_fetch_##operation, (space T *)p, x);                        \
    }
#define INTEGER(T, space, EXPECTED)                                                                 \
    ACCESSES(T, space, EXPECTED)                                                                    \
    FETCH(T, T, space, add) FETCH(T, T, space, sub) FETCH(T, T, space, min) FETCH(T, T, space, max) \
    FETCH(T, T, space, and) FETCH(T, T, space, or) FETCH(T, T, space, xor)

#define FLOAT(T, space) FETCH(T, T, space, add) FETCH(T, T, space, sub) FETCH(T, T, space, min) FETCH(T, T, space, max)

#define FLAG(space)                                                                \
    FORMS(bool, atomic_flag_test_and_set, (volatile space atomic_flag *p), (p)) {  \
        return atomic_exchange_explicit((volatile space atomic_int *)p, 1, order); \
    }                                                                              \
    FORMS(void, atomic_flag_clear, (volatile space atomic_flag *p), (p)) {         \
        atomic_store_explicit((volatile space atomic_int *)p, 0, order);           \
    }

// Clang's table of built-ins, unlike its header, gives the value of these an atomic type.
#define HALF_STORE(space, name, ...)                                                       \
    OVERLOAD void name(volatile space atomic_half *p, atomic_half x, ##__VA_ARGS__) {      \
        __atomic_store_n(BITS_AT(half, space, p), *(private short *)&x, __ATOMIC_SEQ_CST); \
    }
#define HALF_STORES(space)                                       \
    HALF_STORE(space, atomic_store)                              \
    HALF_STORE(space, atomic_store_explicit, memory_order order) \
    HALF_STORE(space, atomic_store_explicit, memory_order order, memory_scope scope)

#define IN_SPACE(space, EXPECTED)                                           \
    INTEGER(int, space, EXPECTED) INTEGER(uint, space, EXPECTED)            \
    INTEGER(long, space, EXPECTED) INTEGER(ulong, space, EXPECTED)          \
    ACCESSES(float, space, EXPECTED) ACCESSES(double, space, EXPECTED)      \
    FETCH(ulong, ptrdiff_t, space, add) FETCH(ulong, ptrdiff_t, space, sub) \
    EACH_FLOAT(FLOAT, space) MOVES(half, space) HALF_STORES(space)          \
    FLAG(space)

IN_SPACE(global, EXPECTED_IN_NAMED)
IN_SPACE(local, EXPECTED_IN_NAMED)
IN_SPACE(generic, EXPECTED_IN_GENERIC)
