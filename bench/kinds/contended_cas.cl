// Every work-item adds a float to one total, and retries until its compare-exchange succeeds.
__kernel void contended_cas(__global const float *values, volatile __global uint *total)
{
    float value = values[get_global_id(0)];
    uint expected, seen = *total;
    do {
        expected = seen;
        seen = atomic_cmpxchg(total, expected, as_uint(as_float(expected) + value));
    } while (seen != expected);
}
