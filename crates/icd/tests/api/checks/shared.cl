// Each kernel is right, though it shares global memory or handles unset values. It runs as those of `races.cl` do.

typedef struct { char tag; int key; float values[4]; } Record;

Record with_key(int key) {
    Record record;
    record.key = key;
    return record;
}

KERNEL(atomics) {
    atomic_add(out, in[I]);
    atomic_max(out + 1 + I % 3, 100 + I);
    fresh[atomic_inc(next) - 77] = I;
    atomic_xchg(fresh + 100, I);
}

KERNEL(sum_by_exchange) {
    int seen;
    do
        seen = *out;
    while (atomic_cmpxchg(out, seen, seen + I) != seen);
}

KERNEL(test_before_atomic) {
    if (I < out[I % 2])
        atomic_min(&out[I % 2], I);
}

KERNEL(barriers) {
    fresh[I] = I;
    for (int step = 8; step > 0; step /= 2) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (L < step)
            fresh[I] += fresh[I + step];
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[I] = fresh[16 * G];
}

KERNEL(sub_group_in_step) {
    fresh[I] = I;
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    out[I] = fresh[I ^ 1];
}

KERNEL(lock_by_exchange) {
    while (atomic_cmpxchg(next, 77, 0) != 77);
    out[0] += I;
    atomic_xchg(next, 77);
}

KERNEL(lock_as_spirv_has_it) {
    global atomic_int *lock = (global atomic_int *)next;
    while (atomic_exchange_explicit(lock, 0, memory_order_relaxed) == 0);
    out[0] += I;
    atomic_exchange_explicit(lock, 77, memory_order_relaxed);
}

KERNEL(lock_with_fences) {
    volatile global int *lock = next;
    for (bool done = false; !done;)
        if (atomic_cmpxchg(lock, 77, 0) == 77) {
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            out[0] += I;
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            *lock = 77;
            done = true;
        }
}

KERNEL(lock_for_a_whole_group) {
    global atomic_int *lock = (global atomic_int *)next;
    if (L == 0)
        while (atomic_exchange_explicit(lock, 0, memory_order_acquire) == 0);
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[L] += I;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (L == 0)
        atomic_store_explicit(lock, 77, memory_order_release);
}

KERNEL(last_group_sums) {
    local int is_last;
    if (L == 0) {
        fresh[G] = G;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        is_last = atomic_inc(next) == 77 + 3;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (is_last && L < 4)
        out[L] = fresh[L];
}

KERNEL(chained_scan) {
    volatile global int *ready = next;
    if (L == 0) {
        while (G > 0 && ready[G - 1] == 77);
        read_mem_fence(CLK_GLOBAL_MEM_FENCE);
        out[G] = G > 0 ? out[G - 1] + G : 0;
        write_mem_fence(CLK_GLOBAL_MEM_FENCE);
        ready[G] = 1;
    }
}

KERNEL(same_value_from_all) {
    if (in[I] % 3 == 0)
        out[0] = 1;
}

KERNEL(neighbouring_bytes) {
    ((global char *)fresh)[I] = I;
    ((global char *)out)[I] += ((global char *)fresh)[I];
}

KERNEL(components_apart) {
    global int4 *points = (global int4 *)fresh;
    points[I].x = I;
    points[I].yz = 2;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[I] = points[I ^ 1].x + points[I].z;
    points[I].w = 3;
}

KERNEL(components_by_index) {
    ((global int4 *)fresh)[I / 4][I % 4] = I;
    out[I] = fresh[I];
}

KERNEL(vectors_of_three) {
    float3 v;
    v.x = I, v.y = 1, v.z = 2;
    ((global float3 *)fresh)[I] = v;
    out[I] = dot(((global float3 *)fresh)[I], v);
}

KERNEL(partly_set_structs) {
    local Record shared[16];
    shared[L] = with_key(I);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (I < 32) {
        ((global Record *)fresh)[I] = shared[15 - L];
        Record back = ((global Record *)fresh)[I];
        out[I] = back.key;
    }
}

KERNEL(unset_edges_are_dropped) {
    local float tile[18];
    tile[L + 1] = in[I];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = exp(tile[L] / 64) + tile[L + 2];
    if (L > 0 && L < 15)
        out[I] = sum;
}

KERNEL(set_where_it_is_used) {
    int value, unused = fresh[I];
    if (I % 2)
        value = I;
    int copy = value;
    out[I] = I % 2 ? copy : 0;
    next[I] = select(0, value, I % 2);
}

KERNEL(unset_bits_are_masked) {
    union { uchar bytes[4]; uint word; } mixed;
    mixed.bytes[n / 64] = I;
    fresh[I] = fresh[I] & 0;
    out[I] = mixed.word >> 8 & 0xff;
    next[I] = bitselect(0u, mixed.word, 0xff00u) + fresh[I];
}

KERNEL(unset_components_are_passed_over) {
    float4 v;
    v.xyz = (float3)(I, 2, 3);
    out[I] = sin(v).y + cross(v, (float4)1).x + shuffle(v, (uint4)(2, 1, 0, 0)).w + as_int4(v)[I % 3];
}

KERNEL(set_by_one_for_all) {
    int first, leader;
    if (L == 0)
        first = I;
    if (get_sub_group_local_id() == 0)
        leader = I;
    out[I] = work_group_broadcast(first, 0) + sub_group_broadcast(leader, 0);
}

KERNEL(arrays_across_barriers) {
    int own[40];
    for (int k = 0; k <= L; k++)
        own[k] = k;
    barrier(CLK_LOCAL_MEM_FENCE);
    int *any = I % 2 ? own : (int *)in;
    out[I] = own[L] + any[L / 2];
}
