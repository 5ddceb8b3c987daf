// Each kernel has a race on global memory. It runs as those of `unset.cl` do, and `out` and `next` start as 77s.

typedef struct { int key, value; } Pair;

global int total;

void lock(volatile global int *word) { while (atomic_cmpxchg(word, 77, 0) != 77); }
void unlock(volatile global int *word) { atomic_xchg(word, 77); }

KERNEL(shared_sum) {
    out[0] += in[I] + 1; // finds: data race: ... at offset 0 of global argument 'out' (256 bytes)
}

KERNEL(two_writers) {
    if (I == 6 || I == 7)
        out[3] = I; // finds: data race: write at offset 12 ... by work-item (7, 0, 0) of group (0, 0, 0), with nothing to order it after the write at program.cl: ... by work-item (6, 0, 0)
}

KERNEL(local_id_for_global_id) {
    out[L] = I; // finds: data race: write ... global argument 'out'
}

KERNEL(stencil_in_place) {
    int left = out[max(I - 1, 0)]; // finds: data race
    out[I] = left + 1;             // finds: data race
}

KERNEL(histogram_without_atomics) {
    out[in[I] % 4]++; // finds: data race
}

KERNEL(barrier_between_groups) {
    out[I] = I; // finds: data race
    barrier(CLK_GLOBAL_MEM_FENCE);
    next[I] = out[(I + 16) % n]; // finds: data race
}

KERNEL(missing_barrier) {
    out[I] = I;           // finds: data race
    next[I] = out[I ^ 1]; // finds: data race
}

KERNEL(missing_second_barrier) {
    for (int k = 0; k < 2; k++) {
        out[I] = k; // finds: data race
        barrier(CLK_GLOBAL_MEM_FENCE);
        next[I] += out[I ^ 1]; // finds: data race
    }
}

KERNEL(cleared_in_the_same_launch) {
    if (I == 0)
        out[0] = 0; // finds: data race
    barrier(CLK_GLOBAL_MEM_FENCE);
    atomic_add(out, 1); // finds: data race ... atomic write
}

KERNEL(total_read_too_soon) {
    volatile global int *sum = out;
    atomic_add(sum, in[I]); // finds: data race
    if (I == 0)
        next[0] = *sum; // finds: data race
}

KERNEL(last_of_many_readers_writes) {
    int seen = out[0]; // finds: data race
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (I == n - 1)
        out[0] = seen + 1; // finds: data race
}

KERNEL(overlapping_vectors) {
    if (I < 20)
        vstore4((int4)I, 0, out + 3 * I); // finds: data race: write
}

KERNEL(byte_of_a_word) {
    if (I == 0)
        out[1] = 0; // finds: data race
    if (I == 40)
        ((global char *)out)[6] = 1; // finds: data race
}

KERNEL(struct_copies) {
    Pair own = {I, 1};
    ((global Pair *)out)[I / 2] = own; // finds: data race: write
}

KERNEL(program_variable) {
    total = I; // finds: data race ... global variable 'total'
}

KERNEL(outside_the_lock) {
    lock(next);
    out[0]++;
    unlock(next);
    out[1]++; // finds: data race ... offset 4 of
}

KERNEL(ticket_without_a_fence) {
    out[I] = I; // finds: data race
    if (atomic_inc(next) == 77 + n - 1)
        next[1] = out[(I + 1) % n]; // finds: data race: read
}

KERNEL(groups_copy_to_one_place) {
    scratch[L] = I;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t done = async_work_group_copy(out, scratch, 16, 0); // finds: data race: write
    wait_group_events(1, &done);
}
