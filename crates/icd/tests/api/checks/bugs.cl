// Each kernel has a bug. It runs with 64 work-items in groups of 16, and `n` is 64.
// A comment `finds:` gives what the report on its line has to say, with `...` between the parts.
#define KERNEL(name)                                                                                  \
    kernel void name(global int *out, global int *next, global int *in, constant int *table,          \
                     local int *scratch, int n, write_only image2d_t picture, global int *nothing)
#define I ((int)get_global_id(0))
#define L ((int)get_local_id(0))

typedef struct { int key; float values[5]; } Record;
typedef struct { global int *data; int length; } Span;

constant int primes[4] = {2, 3, 5, 7};
global int counters[4], neighbour[4];

void put(global int *to, int at) {
    to[at] = 1; // finds: 'through_a_function': out-of-bounds write ... offset 256 of global argument 'out'
}

int last(Span span) {
    return span.data[span.length]; // finds: 'through_a_struct': out-of-bounds read ... offset 256 of global argument 'in'
}

float pick(Record record, int at) {
    return record.values[at]; // finds: 'struct_by_value': out-of-bounds read ... offset 24 of private variable 'own' (24 bytes
}

int any_space(int *from) {
    return *from; // finds: 'generic_pointer': out-of-bounds read ... offset 64 of local argument 'scratch'
}

KERNEL(one_too_far) {
    out[I + 1] = 1; // finds: out-of-bounds write of 4 bytes at offset 256 of global argument 'out' (256 bytes), by work-item (63, 0, 0) of group (3, 0, 0)
}

KERNEL(one_too_early) {
    out[I] = in[I - 1]; // finds: out-of-bounds read of 4 bytes at offset -4 of global argument 'in' ... work-item (0, 0, 0)
}

KERNEL(unsigned_wrap) {
    out[I] = in[(uint)I - 1u]; // finds: out-of-bounds read ... offset 17179869180 of global argument 'in'
}

KERNEL(loop_bound) {
    int sum = 0;
    for (int k = 0; k <= n; k++)
        sum += in[k]; // finds: out-of-bounds read ... offset 256 of global argument 'in' ... (64 times in all)
    out[I] = sum;
}

KERNEL(sliding_window) {
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += in[I + k]; // finds: out-of-bounds read ... offset 256 of global argument 'in' ... work-item (1, 0, 0)
    out[I] = sum;
}

KERNEL(walking_pointer) {
    for (global int *at = out + I; at <= out + n; at += 64)
        *at = 1; // finds: out-of-bounds write ... offset 256 of global argument 'out' ... work-item (0, 0, 0)
}

KERNEL(chosen_pointer) {
    global int *chosen = I % 2 ? next : out;
    chosen[I + 1] = 1; // finds: out-of-bounds write ... offset 256 of global argument 'next' ... work-item (63, 0, 0)
}

KERNEL(pointer_from_a_table) {
    global int *buffers[2] = {out, next};
    buffers[in[I] % 2][I + 1] = 1; // finds: out-of-bounds write ... offset 256 of global argument 'next'
}

KERNEL(through_an_integer) {
    *(global int *)((ulong)next + 4 * I + 4) = 1; // finds: out-of-bounds write ... offset 256 of global argument 'next'
}

KERNEL(through_a_function) { put(out, I + 1); }

KERNEL(through_a_struct) { out[I] = last((Span){in, n}); }

KERNEL(struct_by_value) {
    Record own = *(global Record *)in;
    out[I] = pick(own, I % 6);
}

KERNEL(generic_pointer) { out[I] = any_space(I == 5 ? (int *)scratch + 16 : (int *)in); }

KERNEL(vector_load) {
    out[I] = vload4(0, in + I).w; // finds: out-of-bounds read of 16 bytes at offset 244 of global argument 'in' ... (61, 0, 0)
}

KERNEL(struct_copy) {
    if (I < 11)
        ((global Record *)out)[I] = *(global Record *)in; // finds: out-of-bounds write of 24 bytes at offset 240
}

KERNEL(atomic_bin) {
    atomic_inc(&out[in[I] + 1]); // finds: out-of-bounds atomic write of 4 bytes at offset 256 of global argument 'out'
}

KERNEL(exchange) {
    next[I] = atomic_cmpxchg(&out[I + 1], 0, 1); // finds: out-of-bounds atomic write ... offset 256
}

KERNEL(long_copy) {
    event_t done = async_work_group_copy(scratch, in, 17, 0); // finds: out-of-bounds write ... offset 64 of local argument 'scratch'
    wait_group_events(1, &done);
}

KERNEL(null_argument) {
    nothing[I] = 1; // finds: out-of-bounds write ... offset 0 of global argument 'nothing' (a null pointer)
}

KERNEL(null_pointer) {
    global int *maybe = 0;
    if (I > 0)
        maybe = out;
    maybe[2] = 1; // finds: out-of-bounds write of 4 bytes at address 0x8, through a null or stray pointer
}

KERNEL(pointer_set_for_some) {
    global int *maybe;
    if (I > 0)
        maybe = out;
    maybe[I] = 1; // finds: out-of-bounds write ... null or stray pointer, by work-item (0, 0, 0)
}

KERNEL(member_set_for_some) {
    Span span;
    if (I > 0)
        span.data = out;
    span.data[I] = 1; // finds: out-of-bounds write ... null or stray pointer, by work-item (0, 0, 0)
}

KERNEL(index_set_for_some) {
    int at, rows[2];
    if (I > 0)
        at = rows[1] = 1;
    out[at + rows[1] - 1] = 1; // finds: out-of-bounds write ... offset -4 of global argument 'out' ... (0, 0, 0)
}

KERNEL(past_a_table_of_pointers) {
    global int *buffers[2] = {out, next};
    out[I] = buffers[2] == next; // finds: out-of-bounds read of 8 bytes at offset 16 of private variable 'buffers'
}

KERNEL(past_a_struct_with_a_pointer) {
    struct { global int *data; int steps[2]; } walk = {out, {1, 2}};
    walk.data[I] = walk.steps[2]; // finds: out-of-bounds read ... offset 16 of private variable 'walk' (16 bytes)
}

KERNEL(string_literal) {
    out[I] = "abc"[I % 5]; // finds: out-of-bounds read ... offset 4 of constant variable (4 bytes)
}

KERNEL(endless_search) {
    int at = I;
    while (in[at] != -1) // finds: out-of-bounds read ... global argument 'in'
        at = (at + 1) & 0xffff;
    out[I] = at;
}

KERNEL(constant_argument) {
    out[I] = table[I % 9]; // finds: out-of-bounds read ... offset 32 of constant argument 'table' (32 bytes), by work-item (8, 0, 0)
}

KERNEL(constant_variable) {
    out[I] = primes[4]; // finds: out-of-bounds read ... offset 16 of constant variable 'primes' (16 bytes)
}

KERNEL(program_variable) {
    if (I == 0)
        neighbour[0] = counters[4]; // finds: out-of-bounds read ... offset 16 of global variable 'counters' (16 bytes)
}

KERNEL(local_argument) {
    scratch[L + 1] = 1; // finds: out-of-bounds write ... offset 64 of local argument 'scratch' (64 bytes), by work-item (15, 0, 0)
}

KERNEL(local_variable) {
    local int tile[4][4];
    tile[L / 4][L % 4] = L;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = tile[L / 4 + 1][0]; // finds: out-of-bounds read ... offset 64 of local variable 'tile' (64 bytes), by work-item (12, 0, 0)
}

KERNEL(private_array) {
    int window[4] = {0};
    window[in[I] % 5] = 1; // finds: out-of-bounds write ... offset 16 of private variable 'window' (16 bytes)
    out[I] = window[in[I] % 4];
}

KERNEL(private_array_in_a_loop) {
    int sums[4];
    for (int k = 0; k <= 4; k++)
        sums[k] = k; // finds: out-of-bounds write ... offset 16 of private variable 'sums'
    out[I] = sums[3];
}

KERNEL(private_array_at_a_constant) {
    int pair[2] = {n, n};
    out[I] = pair[2]; // finds: out-of-bounds read ... offset 8 of private variable 'pair'
}

KERNEL(misaligned_integer) {
    out[I] = *(global int *)((global char *)in + I); // finds: misaligned read of 4 bytes at offset 1 of global argument 'in' ... alignment of 4
}

KERNEL(misaligned_vector) {
    if (I == 3)
        *(global int4 *)(out + 1) = 1; // finds: misaligned write of 16 bytes at offset 4 of global argument 'out' ... (3, 0, 0)
}

KERNEL(misaligned_local) {
    out[I] = *(local long *)(scratch + L % 2); // finds: misaligned read of 8 bytes at offset 4 of local argument 'scratch'
}

KERNEL(misaligned_local_variable) {
    local float row[16];
    out[I] = ((local float4 *)&row[1])->x; // finds: misaligned read of 16 bytes at offset 4 of local variable 'row'
}

KERNEL(misaligned_private) {
    char bytes[16] = {0};
    out[I] = *(private int *)(bytes + n / 32); // finds: misaligned read of 4 bytes at offset 2 of private variable 'bytes'
}

KERNEL(read_only_buffer) {
    in[I] = 0; // finds: write of 4 bytes at offset 0 of global argument 'in' (256 bytes), which is read-only
}

KERNEL(read_only_atomic) {
    atomic_add(in + 3, 1); // finds: atomic write of 4 bytes at offset 12 of global argument 'in' ... read-only
}

KERNEL(outside_the_image) {
    write_imagei(picture, (int2)(I % 8, I / 8), 1); // finds: out-of-bounds write at pixel (0, 4) of image argument 'picture', by work-item (32, 0, 0)
}

KERNEL(barrier_for_some) {
    if (L < 8)
        barrier(CLK_LOCAL_MEM_FENCE); // finds: divergent barrier: work-item
}

KERNEL(early_return) {
    if (I >= n - 3)
        return;
    barrier(CLK_LOCAL_MEM_FENCE); // finds: divergent barrier: work-item ... of group (3, 0, 0)
    out[I] = 1;
}

KERNEL(two_barriers) {
    if (L % 2)
        barrier(CLK_LOCAL_MEM_FENCE); // finds: divergent barrier ... others wait at program.cl:
    else
        barrier(CLK_LOCAL_MEM_FENCE); // finds: divergent barrier
}

KERNEL(uneven_loop) {
    for (int k = L; k < 24; k += 16)
        barrier(CLK_LOCAL_MEM_FENCE); // finds: divergent barrier
}

KERNEL(divergent_collective) {
    if (L > 0)
        out[I] = work_group_reduce_add(1); // finds: divergent barrier
}

KERNEL(missing_barrier) {
    scratch[L] = I;           // finds: data race: ... of local argument 'scratch'
    out[I] = scratch[15 - L]; // finds: data race
}

KERNEL(missing_second_barrier) {
    local int tile[16];
    for (int k = 0; k < 2; k++) {
        tile[L] = in[I] + k; // finds: data race: ... of local variable 'tile'
        barrier(CLK_LOCAL_MEM_FENCE);
        out[I] += tile[(L + 1) % 16]; // finds: data race
    }
}

KERNEL(shared_sum) {
    if (L == 0)
        scratch[0] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    scratch[0] += L + 1; // finds: data race: ... offset 0 of local argument 'scratch'
}

KERNEL(two_writers) {
    if (L == 6 || L == 7)
        scratch[3] = L; // finds: data race: write at offset 12 ... since the write at program.cl:
}

KERNEL(reader_then_writer) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (L < 2)
        out[I] = scratch[0]; // finds: data race
    if (L == 1)
        scratch[0] = 1; // finds: data race
}

KERNEL(histogram_not_cleared_in_time) {
    scratch[L] = 0;                     // finds: data race
    atomic_inc(&scratch[(L + 3) % 16]); // finds: data race
}

KERNEL(bytes_of_a_word) {
    scratch[L] = I;                                    // finds: data race
    out[I] = ((local uchar *)scratch)[(4 * L + 7) % 64]; // finds: data race
}
