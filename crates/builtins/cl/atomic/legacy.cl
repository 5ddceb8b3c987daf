// The atomic functions of OpenCL C 1.x. They promise no order, but kernels build locks from the exchanges.
#include "overloads.h"

#ifndef EXCHANGE_ORDER
#define EXCHANGE_ORDER __ATOMIC_ACQ_REL
#define FAILURE_ORDER __ATOMIC_ACQUIRE
#endif

#define FETCH(T, space, name, operation) \
    OVERLOAD T name(volatile space T *p, T x) { return operation((space T *)p, x, __ATOMIC_RELAXED); }

#define FAMILY(T, space, prefix)                                                                            \
    FETCH(T, space, prefix##add, __atomic_fetch_add)                                                        \
    FETCH(T, space, prefix##sub, __atomic_fetch_sub)                                                        \
    FETCH(T, space, prefix##min, __atomic_fetch_min)                                                        \
    FETCH(T, space, prefix##max, __atomic_fetch_max)                                                        \
    FETCH(T, space, prefix##and, __atomic_fetch_and)                                                        \
    FETCH(T, space, prefix##or, __atomic_fetch_or)                                                          \
    FETCH(T, space, prefix##xor, __atomic_fetch_xor)                                                        \
    OVERLOAD T prefix##inc(volatile space T *p) { return prefix##add(p, (T)1); }                            \
    OVERLOAD T prefix##dec(volatile space T *p) { return prefix##sub(p, (T)1); }                            \
    OVERLOAD T prefix##xchg(volatile space T *p, T x) {                                                     \
        return __atomic_exchange_n((space T *)p, x, EXCHANGE_ORDER);                                        \
    }                                                                                                       \
    OVERLOAD T prefix##cmpxchg(volatile space T *p, T expected, T x) {                                      \
        __atomic_compare_exchange_n((space T *)p, &expected, x, false, EXCHANGE_ORDER, FAILURE_ORDER);      \
        return expected;                                                                                    \
    }

#define CORE(space)                                                       \
    FAMILY(int, space, atomic_)                                           \
    FAMILY(uint, space, atomic_)                                          \
    OVERLOAD float atomic_xchg(volatile space float *p, float x) {        \
        return as_float(atomic_xchg((volatile space int *)p, as_int(x))); \
    }
#define EXTENSIONS(space)                                \
    FAMILY(int, space, atom_) FAMILY(uint, space, atom_) \
    FAMILY(long, space, atom_) FAMILY(ulong, space, atom_)

CORE(global)
CORE(local)
// Only C++ for OpenCL declares these.
CORE(generic)
EXTENSIONS(global)
EXTENSIONS(local)
