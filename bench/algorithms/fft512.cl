// Transforms of 512 points: 64 items hold eight each, and trade them through local memory between three passes.
inline float2 times(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

inline void butterfly(float2 *a, float2 *b)
{
    float2 sum = *a + *b;
    *b = *a - *b;
    *a = sum;
}

inline void fft4(float2 *a)
{
    butterfly(a, a + 2);
    butterfly(a + 1, a + 3);
    a[3] = (float2)(a[3].y, -a[3].x);
    butterfly(a, a + 1);
    butterfly(a + 2, a + 3);
}

// Leaves frequency k in a[REVERSED[k]].
inline void fft8(float2 *a)
{
    for (int i = 0; i < 4; i++)
        butterfly(a + i, a + i + 4);
    a[5] = times(a[5], (float2)(M_SQRT1_2_F, -M_SQRT1_2_F));
    a[6] = (float2)(a[6].y, -a[6].x);
    a[7] = times(a[7], (float2)(-M_SQRT1_2_F, -M_SQRT1_2_F));
    fft4(a);
    fft4(a + 4);
}

__constant int REVERSED[8] = {0, 4, 2, 6, 1, 5, 3, 7};

inline void twiddle(float2 *a, int i, int n)
{
    for (int k = 1; k < 8; k++) {
        float angle = -2 * M_PI_F * k / n * i;
        a[REVERSED[k]] = times(a[REVERSED[k]], (float2)(cos(angle), sin(angle)));
    }
}

inline void trade(float2 *a, __local float *to, int to_step, __local float *from, int from_step)
{
    for (int k = 0; k < 8; k++)
        to[k * to_step] = a[REVERSED[k]].x;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 8; k++)
        a[k].x = from[k * from_step];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 8; k++)
        to[k * to_step] = a[REVERSED[k]].y;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 8; k++)
        a[k].y = from[k * from_step];
    barrier(CLK_LOCAL_MEM_FENCE);
}

__kernel void fft512(__global float2 *data)
{
    __local float memory[8 * 72];
    int t = get_local_id(0), high = t >> 3, low = t & 7;
    float2 a[8];
    data += get_group_id(0) * 512 + t;
    for (int k = 0; k < 8; k++)
        a[k] = data[k * 64];
    fft8(a);
    twiddle(a, t, 512);
    trade(a, memory + high * 8 + low, 66, memory + low * 66 + high, 8);
    fft8(a);
    twiddle(a, high, 64);
    trade(a, memory + high * 8 + low, 72, memory + high * 72 + low, 8);
    fft8(a);
    for (int k = 0; k < 8; k++)
        data[k * 64] = a[REVERSED[k]];
}
