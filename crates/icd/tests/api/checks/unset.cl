// Each kernel uses a value that was never set. It runs as those of `bugs.cl` do, and `fresh` is a new buffer of 1 KiB.

typedef struct { int key; float values[5]; } Record;
typedef struct { global int *data; int length; } Span;

int sign_of(int x) {
    int sign;
    if (x > 0)
        sign = 1;
    return sign; // finds: 'on_one_path': use of an unset value from private variable 'sign' ... work-item (0, 0, 0)
}

void halve(int x, int *half_of_it) {
    if (x % 2 == 0)
        *half_of_it = x / 2;
}

KERNEL(private_sum) {
    float sum;
    for (int k = 0; k < n; k++)
        sum += in[k]; // finds: use of an unset value from private variable 'sum' (4 bytes), which is written to global memory at program.cl:
    out[I] = sqrt(sum);
}

KERNEL(on_one_path) { out[I] = sign_of(in[I]); }

KERNEL(private_flag) {
    bool found;
    for (int k = 0; k < 8; k++)
        if (in[k] == I)
            found = true;
    if (found) // finds: private variable 'found' (1 byte), which decides a branch ... work-item (8, 0, 0) of group (0, 0, 0) (56 times in all)
        out[I] = 1;
}

KERNEL(private_index) {
    int row;
    switch (I % 3) {
    case 0: row = 1; break;
    case 1: row = 2; break;
    }
    out[I] = table[row]; // finds: private variable 'row' ... decides an address ... work-item (2, 0, 0)
}

KERNEL(private_array) {
    int window[100];
    for (int k = 0; k < n; k++)
        window[k] = k;
    out[I] = window[I + 1]; // finds: private variable 'window' (400 bytes) ... work-item (63, 0, 0)
}

KERNEL(private_member) {
    Record own, copy;
    own.key = I;
    copy = own;
    out[I] = copy.key;
    next[I] = copy.values[2]; // finds: private variable 'copy' (24 bytes)
}

KERNEL(private_member_beside_a_pointer) {
    Span span;
    span.data = out;
    span.data[I] = span.length; // finds: private variable 'span' (16 bytes)
}

KERNEL(private_component) {
    float4 v;
    v.x = I;
    v.yz = 2;
    out[I] = v.x + v.z;
    next[I] = length(v); // finds: private variable 'v' (16 bytes)
}

KERNEL(private_result_not_written) {
    int result;
    halve(I, &result);
    out[I] = result; // finds: private variable 'result' ... work-item (1, 0, 0)
}

KERNEL(private_left_from_the_last_round) {
    for (int k = 0; k < n / 32; k++) {
        int step;
        if (k == 0)
            step = 1;
        out[I] += step; // finds: private variable 'step'
    }
}

KERNEL(private_bits) {
    uint flags;
    flags |= 1; // finds: private variable 'flags'
    out[I] = flags & 1;
    next[I] = flags >> 1 & 1;
}

KERNEL(private_printed) {
    long count;
    if (I == 5)
        printf("%ld\n", count); // finds: private variable 'count' (8 bytes), which is passed to a built-in function
}

KERNEL(private_pixel) {
    int shade;
    if (I < 8)
        write_imagei(picture, (int2)(I, 0), shade); // finds: private variable 'shade' ... passed to a built-in function
}

KERNEL(private_reduced) {
    int part;
    if (L < 15)
        part = L;
    out[I] = work_group_reduce_add(part); // finds: private variable 'part' ... work-item (15, 0, 0)
}

KERNEL(local_halo) {
    local int tile[18];
    tile[L + 1] = in[I];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = tile[L] + tile[L + 1]; // finds: local variable 'tile' (72 bytes) ... work-item (0, 0, 0) of group (0, 0, 0) (4 times in all)
}

KERNEL(local_tail_of_a_tree) {
    if (I < n - 3)
        scratch[L] = in[I];
    for (int step = 8; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (L < step)
            scratch[L] += scratch[L + step]; // finds: local argument 'scratch' (64 bytes) ... work-item (48, 0, 0)
    }
    if (L == 0)
        out[G] = scratch[0];
}

KERNEL(local_histogram) {
    atomic_inc(&scratch[in[I] % 4]); // finds: local argument 'scratch' ... goes into an atomic operation
}

KERNEL(local_left_by_another_group) {
    local int shared;
    if (I == 0)
        shared = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = shared; // finds: local variable 'shared' ... work-item (16, 0, 0) of group (1, 0, 0) (48 times in all)
}

KERNEL(local_short_copy) {
    event_t done = async_work_group_copy(scratch, in, 15, 0);
    wait_group_events(1, &done);
    out[I] = scratch[L]; // finds: local argument 'scratch' ... work-item (15, 0, 0)
}

KERNEL(local_half_a_word) {
    ((local short *)scratch)[2 * L] = 1;
    out[I] = scratch[L]; // finds: local argument 'scratch'
}

KERNEL(local_through_any_space) {
    int *from = I == 9 ? (int *)scratch : (int *)in;
    out[I] = *from; // finds: local argument 'scratch' ... work-item (9, 0, 0)
}

KERNEL(global_copied) {
    out[I] = fresh[I]; // finds: use of an unset value from global argument 'fresh' (1024 bytes), which is written to global memory
}

KERNEL(global_accumulated) {
    fresh[I] += in[I]; // finds: global argument 'fresh'
}

KERNEL(global_counter) {
    atomic_add(fresh, in[I]); // finds: global argument 'fresh' ... goes into an atomic operation
}

KERNEL(global_scaled_by_zero) {
    global float *c = (global float *)fresh;
    c[I] = in[I] + (n - 64) * c[I]; // finds: global argument 'fresh'
}

KERNEL(global_by_way_of_local) {
    scratch[L] = fresh[I]; // finds: global argument 'fresh' ... decides a branch
    barrier(CLK_LOCAL_MEM_FENCE);
    if (scratch[15 - L] > 0)
        out[I] = 1;
}

KERNEL(global_last_component) {
    vstore3((int3)I, 0, fresh + 4 * I);
    int4 whole = vload4(I, fresh); // finds: global argument 'fresh'
    out[I] = whole.x + whole.w;
}

KERNEL(global_member) {
    Record own;
    own.key = I;
    if (I < 8) {
        ((global Record *)fresh)[I] = own;
        out[I] = ((global Record *)fresh)[I].values[0]; // finds: global argument 'fresh' ... (8 times in all)
    }
}

KERNEL(global_index) {
    out[I] = in[((global ulong *)fresh)[I] >> 58]; // finds: global argument 'fresh' ... decides an address
}
