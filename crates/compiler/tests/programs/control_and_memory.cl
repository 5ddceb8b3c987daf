// as: CL1.2 spirv-O0 spirv-g-O0 spir64 spir32
typedef struct { char tag; long total; short3 cell; uint parts[3]; } record;
typedef struct __attribute__((packed)) { char tag; uint value; } tight;
constant record records[2] = {{1, -2, (short3)(3, 4, 5), {6, 7, 8}}, {9}};
constant tight tights[2] = {{1, 2}, {3, 4}};

__attribute__((noinline)) record changed(record r, uint by) {
    r.parts[by % 3] += by;
    return r;
}

kernel void k(global uint *out, global const uint *in) {
    local uint shared[16], count;
    size_t id = get_global_id(0), place = get_local_id(0);
    out += 64 * id;
    uint x = in[id];
    count = 0;
    event_t copied = async_work_group_copy(shared, in + get_group_id(0), 16, 0);
    wait_group_events(1, &copied);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&count, shared[15 - place]);
    atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = count;
    for (uint n = x % 7; n > 0; n--) {
        switch ((ulong)x * n % 5) {
        case 0:
        case 3: x += n; continue;
        case 1: x ^= x >> 3; break;
        default: x *= 3;
        }
        if (x % 11 == 0) break;
    }
    record first = records[x & 1], second = changed(first, x);
    out[1] = first.parts[x % 3] + second.parts[x % 3] + second.cell.z + second.total + tights[x >> 31].value;
    out[2] = atomic_cmpxchg(out + 3, 0, x) + atomic_cmpxchg(out + 3, 0, 1) + atomic_min((global int *)out + 4, (int)x);
}
