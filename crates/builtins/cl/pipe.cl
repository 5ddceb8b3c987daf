// Pipes: rings that any number of work-items read and write, without a lock.
//
// Each side takes packets by moving its position on, and counts its open reservations beside it. Whoever commits the
// only open one shows the position to the other side. Positions wrap.
#include "intrinsics.h"
#include "overloads.h"

typedef struct __attribute__((aligned(128))) {
    // The position in the high half, and the open reservations in the low.
    atomic_ulong taken;
    atomic_uint shown;
} Side;

// `Pipe` of `crates/protocol/src/abi.rs`.
typedef global struct {
    uint packet_bytes, capacity, slot_mask;
    Side sides[2];
} Pipe;

enum { WRITERS, READERS };

// Clang passes a pipe and a `reserve_id_t` as types that the compiler turns into this one.
typedef private void *Handle;
#define PIPE(handle) ((Pipe *)(ulong)(handle))

// A reservation is its first position in the high half, and its length in the low. None is 0.
#define LENGTH(reservation) ((uint)(ulong)(reservation))

static uint shown(Pipe *ring, int side) {
    return atomic_load_explicit(&ring->sides[side].shown, memory_order_acquire);
}

// As many packets as there are, from `least` to `most`.
static ulong reserve(Pipe *ring, int side, uint least, uint most, uint packet_bytes) {
    if (packet_bytes > ring->packet_bytes || most == 0)
        return 0;
    ulong taken = atomic_load(&ring->sides[side].taken);
    uint length;
    do {
        length = min(most, shown(ring, !side) + (side == WRITERS ? ring->capacity : 0) - (uint)(taken >> 32));
        if (length < least)
            return 0;
    } while (!atomic_compare_exchange_strong(&ring->sides[side].taken, &taken, taken + ((ulong)length << 32) + 1));
    return taken >> 32 << 32 | length;
}

static void commit(Pipe *ring, int side, ulong reservation) {
    if (reservation == 0)
        return;
    global Side *own = &ring->sides[side];
    ulong taken = atomic_load(&own->taken);
    do {
        if ((uint)taken == 1)
            atomic_store_explicit(&own->shown, taken >> 32, memory_order_release);
    } while (!atomic_compare_exchange_strong(&own->taken, &taken, taken - 1));
}

static int transfer(Pipe *ring, int side, ulong reservation, uint index, generic void *packet, uint bytes) {
    if (index >= LENGTH(reservation))
        return -1;
    ulong slot = ((uint)(reservation >> 32) + index) & ring->slot_mask;
    global uchar *stored = (global uchar *)(ring + 1) + slot * ring->packet_bytes;
    if (side == WRITERS)
        __builtin_memcpy(stored, packet, bytes);
    else
        __builtin_memcpy(packet, stored, bytes);
    return 0;
}

// The items of a sub-group that come here together share one reservation, unless their pipes differ.
static int transfer_next(Pipe *ring, int side, generic void *packet, uint bytes) {
    uint lane = __bh_sub_group_lane(), first = ctz(__bh_sub_group_ballot(1));
    bool shares = __bh_sub_group_shuffle64((ulong)ring, first) == (ulong)ring;
    uint sharers = __bh_sub_group_ballot(shares);
    uint rank = shares ? popcount(sharers & ((1u << lane) - 1)) : 0;
    ulong own = rank == 0 ? reserve(ring, side, 1, shares ? popcount(sharers) : 1, bytes) : 0;
    int status = transfer(ring, side, __bh_sub_group_shuffle64(own, shares ? first : lane), rank, packet, bytes);
    __bh_sub_group_barrier();
    commit(ring, side, own);
    return status;
}

#define FUNCTIONS(verb, side, access)                                                                             \
    int __##verb##_pipe_2(Handle ring, generic void *packet, uint bytes, uint alignment) {                        \
        return transfer_next(PIPE(ring), side, packet, bytes);                                                    \
    }                                                                                                             \
    int __##verb##_pipe_4(Handle ring, Handle id, uint index, generic void *packet, uint bytes, uint alignment) { \
        return transfer(PIPE(ring), side, (ulong)id, index, packet, bytes);                                       \
    }                                                                                                             \
    Handle __reserve_##verb##_pipe(Handle ring, uint length, uint bytes, uint alignment) {                        \
        return (Handle)reserve(PIPE(ring), side, length, length, bytes);                                          \
    }                                                                                                             \
    void __commit_##verb##_pipe(Handle ring, Handle id, uint bytes, uint alignment) {                             \
        commit(PIPE(ring), side, (ulong)id);                                                                      \
    }                                                                                                             \
    COLLECTIVES(verb, side, work_group, __bh_local_linear_id(), __bh_barrier)                                     \
    COLLECTIVES(verb, side, sub_group, __bh_sub_group_lane(), __bh_sub_group_barrier)                             \
    uint __get_pipe_num_packets_##access(Handle ring, uint bytes, uint alignment) {                               \
        uint read = shown(PIPE(ring), READERS);                                                                   \
        return min(shown(PIPE(ring), WRITERS) - read, PIPE(ring)->capacity);                                      \
    }                                                                                                             \
    uint __get_pipe_max_packets_##access(Handle ring, uint bytes, uint alignment) { return PIPE(ring)->capacity; }

#define COLLECTIVES(verb, side, group, item, wait)                                                       \
    Handle __##group##_reserve_##verb##_pipe(Handle ring, uint length, uint bytes, uint alignment) {     \
        return (Handle)group##_broadcast(item == 0 ? reserve(PIPE(ring), side, length, length, bytes) : 0, 0); \
    }                                                                                                    \
    void __##group##_commit_##verb##_pipe(Handle ring, Handle id, uint bytes, uint alignment) {          \
        wait();                                                                                          \
        commit(PIPE(ring), side, item == 0 ? (ulong)id : 0);                                             \
    }

FUNCTIONS(write, WRITERS, wo)
FUNCTIONS(read, READERS, ro)

OVERLOAD bool is_valid_reserve_id(reserve_id_t id) { return *(ulong *)&id != 0; }
Handle __bh_null_reserve_id(void) { return 0; }
