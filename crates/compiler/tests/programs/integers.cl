// as: CL1.2 spirv spirv-O0 spir64 spir32
kernel void k(global uint *out, global const uint *in) {
    size_t id = get_global_id(0);
    out += 64 * id;
    uint a = in[id], b = in[id + 32];
    int s = a, t = b;
    uint4 v = vload4(id, in);
    *out++ = a / (b | 1) + a % (b >> 9 | 1);
    *out++ = s / (t >> 20 | 2) + s % (t >> 20 | 2);
    *out++ = (a << b) ^ (s >> t) ^ (a >> b);
    *out++ = abs(s) + abs_diff(s, t) + abs_diff(a, b);
    *out++ = add_sat(s, t) ^ add_sat(a, b) ^ sub_sat(s, t);
    *out++ = mul_hi(s, t) ^ mul_hi(a, b) ^ mad_sat(s, 3, t);
    *out++ = clz(a >> b) + popcount(a) + rotate(a, b);
    *out++ = upsample((short)a, (ushort)b) + (upsample(a, b) >> 20);
    *out++ = clamp(s, -1000000, t & 0xfffffff) + min(a, b) + max(s, t);
    *out++ = convert_char_sat(s >> 23) + convert_uchar_sat(s >> 23) + convert_short_sat(a >> 16);
    *out++ = any(as_int4(v) > t) + 2 * all(v > b / 8);
    vstore4(select(v, v.wzyx, v > b) + shuffle(v, v >> 7) + bitselect(v, v.yzwx, (uint4)b), 0, out);
    vstore3(convert_uint3(as_uchar4(a).wyx) * v.xyz, 2, out);
    for (uint n = a % 9; n > 0 && b % 5 != 0; n--) b = b & 1 ? 3 * b + n : b / 2;
    out[11] = b;
    out[10] = get_local_id(0) + 100 * get_group_id(0) + 1000 * get_num_groups(0) + get_work_dim() + get_local_size(b % 3);
}
