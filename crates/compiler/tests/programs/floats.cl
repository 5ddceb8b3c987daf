// as: CL1.2 spirv spirv-O0 spir64
kernel void k(global uint *results, global const uint *in) {
    size_t id = get_global_id(0);
    global float *out = (global float *)results + 64 * id;
    float x = (int)in[id] * 0x1p-28f, y = in[id + 32] * 0x1p-30f, whole;
    float4 v = convert_float4(vload4(id, in)) * 0x1p-31f;
    int exponent;
    *out++ = sin(x) + pow(y, x) + fmod(x, y) + atan2(x, y);
    *out++ = fract(x, &whole) * 3 + whole;
    *out++ = frexp(x, &exponent) + exponent;
    *out++ = ldexp(x, exponent) + pown(x, 3) + ilogb(y);
    *out++ = clamp(x, -1.0f, y) + mix(x, y, 0.25f) + max(x, y) + step(x, y) + sign(x);
    *out++ = dot(v, v.wzyx) + length(v) + cross(v, v.yzxw).z;
    *out++ = convert_int_rtp(x) + convert_uint_sat_rte(x) + (int)x + (uint)y;
    *out++ = convert_float_rtz(in[id]) - convert_float_rtp((int)in[id]);
    *out++ = (float)((double)x * x / 3);
    *out++ = isnan(sqrt(x)) + 2 * isfinite(1 / floor(y)) + 4 * signbit(x) + 8 * isunordered(x, y) + 16 * (x != y);
    vstore4(convert_float4(isinf(1 / floor(v)) + (v < 1)) - v * x, 0, out);
    vstore_half4_rtn(v, 2, (global half *)out);
    out[6] = vload_half(9, (global half *)out) + vload_half2(5, (global half *)out).y;
}
