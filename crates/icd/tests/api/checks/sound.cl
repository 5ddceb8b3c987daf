// Each kernel is right, though it looks suspicious. It runs as those of `bugs.cl` do.
#define KERNEL(name)                                                                                  \
    kernel void name(global int *out, global int *next, global int *in, constant int *table,          \
                     local int *scratch, int n, write_only image2d_t picture, global int *nothing)
#define I ((int)get_global_id(0))
#define L ((int)get_local_id(0))

typedef struct { int key; float values[5]; } Record;
typedef struct __attribute__((packed)) { char tag; int value; } Packed;

constant int primes[4] = {2, 3, 5, 7};
constant int *constant lists[2] = {primes, primes + 2};
global int first[4] = {1, 2, 3, 4}, second[4] = {5, 6, 7, 8};
global int *global end_of_first = first + 4;

int any_space(int *from) { return *from; }

KERNEL(pointers_that_leave_and_return) {
    global int *one_based = in - 1, *end = out + n;
    end[-1 - I] = one_based[I + 1];
}

KERNEL(ends_in_a_table) {
    global int *ends[2] = {out + n, next + n};
    ends[in[I] % 2][-1 - I] = I;
}

KERNEL(swapped_buffers) {
    global int *from = out, *to = next;
    for (int k = 0; k < n / 20; k++) {
        to[I] = from[I] + k;
        global int *old = from;
        from = to, to = old;
    }
}

KERNEL(pointers_as_integers) {
    ulong address = (ulong)in + ((ulong)next - (ulong)in);
    ((global int *)address)[I] = *(global int *)(((ulong)in + 13) & ~3ul);
}

KERNEL(pointers_in_variables) { out[I] = end_of_first[-1 - I % 4] + second[I % 4] + lists[I % 2][1]; }

KERNEL(every_space) {
    int own = 5;
    scratch[L] = L;
    int *places[3] = {&own, scratch + L, in + I};
    out[I] = any_space(places[I % 3]);
}

KERNEL(guarded_accesses) {
    out[I] = (I > 0 ? in[I - 1] : 0) + (I + 1 < n && in[I + 1]) + (nothing ? nothing[I] : table[I % 8]);
}

KERNEL(last_elements) {
    out[I] = vload3(0, in + 61).z + vload4(0, in + 1).x + ((global int3 *)in)[15].z;
    next[I] = ((global Packed *)in)[I % 51].value + (int)vload_half(127, (global half *)in);
}

KERNEL(views_of_an_array) {
    local char bytes[80];
    float row[8] = {0, 1, 2, 3, 4, 5, 6, I};
    ((local Packed *)bytes)[L].value = L;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = ((local Packed *)bytes)[1].value + ((float4 *)row)[I % 2].w + vload4(0, row + 1).x;
}

KERNEL(struct_copies) {
    local Record shared[2];
    if (L < 2)
        shared[L] = ((global Record *)in)[8 + L];
    barrier(CLK_LOCAL_MEM_FENCE);
    Record own = shared[L % 2];
    out[I] = own.key + as_int(own.values[I % 5]);
}

KERNEL(built_ins_with_pointers) {
    int exponent;
    float cosine, whole[2];
    float sum = frexp((float)I, &exponent) + sincos(1e9f * I, &cosine) + fract(I / 3.0f, whole + I % 2);
    out[I] = 100 * (sum + cosine + whole[I % 2]) + exponent;
}

KERNEL(last_pixels) { write_imagei(picture, (int2)(I % 8, I / 8 % 4), 1); }

KERNEL(whole_groups_return) {
    if (get_group_id(0) % 2)
        return;
    for (int k = 0; k < in[get_group_id(0)]; k++)
        barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = 1;
}

KERNEL(barriers_that_hang_on_ids) {
    if (I / 16 == 1)
        barrier(CLK_LOCAL_MEM_FENCE);
    else
        out[I] = work_group_scan_inclusive_add(L) + work_group_broadcast(I, 3);
}

KERNEL(tree) {
    scratch[L] = in[I];
    for (int step = 8; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (L < step)
            scratch[L] += scratch[L + step];
    }
    if (L == 0)
        out[I] = scratch[0];
}

KERNEL(same_value_from_all) {
    local int found;
    found = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (in[I] % 32 < 5)
        found = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = found;
}

KERNEL(neighbouring_bytes) {
    local uchar *bytes = (local uchar *)scratch;
    bytes[L] = L;
    bytes[L] += 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    scratch[4 + L % 12] = 7;
    out[I] = scratch[L % 4];
}

KERNEL(compaction) {
    local int count;
    count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    scratch[atomic_inc(&count)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = scratch[L] + count;
}

KERNEL(sum_by_exchange) {
    scratch[L] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int seen;
    do
        seen = scratch[0];
    while (atomic_cmpxchg(scratch, seen, seen + L) != seen);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = scratch[0];
}

KERNEL(sub_group_in_step) {
    scratch[L] = I;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = scratch[L ^ 1];
}

KERNEL(copies_there_and_back) {
    event_t done = async_work_group_strided_copy(scratch, in + 3, 16, 4, 0);
    wait_group_events(1, &done);
    scratch[15 - L] += 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    done = async_work_group_copy(out + 16 * get_group_id(0), scratch, 16, 0);
    wait_group_events(1, &done);
}
