// cl_khr_integer_dot_product.
#include "overloads.h"

#define DOT(R, A, B, signs)                                                                          \
    OVERLOAD R dot(A##4 a, B##4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }         \
    OVERLOAD R dot_acc_sat(A##4 a, B##4 b, R sum) { return add_sat(dot(a, b), sum); }                \
    OVERLOAD R dot_4x8packed_##signs##_##R(uint a, uint b) { return dot(BYTES(A, a), BYTES(B, b)); } \
    OVERLOAD R dot_acc_sat_4x8packed_##signs##_##R(uint a, uint b, R sum) {                          \
        return dot_acc_sat(BYTES(A, a), BYTES(B, b), sum);                                           \
    }
#define BYTES(T, x) (T##4)((T)x, (T)(x >> 8), (T)(x >> 16), (T)(x >> 24))

DOT(uint, uchar, uchar, uu)
DOT(int, char, char, ss)
DOT(int, uchar, char, us)
DOT(int, char, uchar, su)
