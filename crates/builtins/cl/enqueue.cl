// Device-side enqueue. The device keeps the commands and the events; `abi::enqueue` in `crates/protocol` is its side.
#include "intrinsics.h"
#include "overloads.h"

ulong __bh_default_queue(global void *launch);
// Gives the event if one is wanted, 0 otherwise, or an error.
long __bh_enqueue(global void *launch, ulong queue, uint block, const void *range, const void *literal,
                  uint local_count, const void *local_bytes, uint wait_count, const void *wait_list, uint wants_event);
ulong __bh_event(global void *launch, uint operation, ulong event, ulong operand);
// The work-items in a full group of this range.
uint __bh_group_items(global void *launch, const void *range);
// The program was built with `-g`. The compiler puts in 1 or 0.
__attribute__((const)) uint __bh_is_debugged(void);

#define MARKER UINT_MAX
// Of `crates/protocol/src/features.rs`. A block cannot require another.
#define DEFAULT_SUB_GROUP_SIZE 8u
enum { CREATE, IS_VALID, RETAIN, RELEASE, SET_STATUS, CAPTURE_TIMES };

// The compiler turns `queue_t` and `clk_event_t` into this type.
typedef private void *Handle;
#define BITS_OF(handle) (*(ulong *)&(handle))
#define RETURN_AS(type, bits) \
    type handle;              \
    BITS_OF(handle) = bits;   \
    return handle;

Handle __bh_null_queue(void) { return 0; }
Handle __bh_null_event(void) { return 0; }

OVERLOAD queue_t get_default_queue(void) { RETURN_AS(queue_t, __bh_default_queue(__bh_launch())) }

// The compiler makes every form of `enqueue_kernel` a call of this. A block never starts before its parent's
// work-items have ended, which satisfies all the flags.
int __bh_enqueue_block(Handle queue, uint block, const void *range, const void *literal, uint local_count,
                       const void *local_bytes, uint wait_count, const void *wait_list, ulong *event) {
    long made = __bh_enqueue(__bh_launch(), (ulong)queue, block, range, literal, local_count, local_bytes, wait_count,
                             wait_list, event != 0);
    if (made < 0)
        return __bh_is_debugged() ? made : CLK_ENQUEUE_FAILURE;
    if (event)
        *event = made;
    return CLK_SUCCESS;
}

OVERLOAD int enqueue_marker(queue_t queue, uint wait_count, const clk_event_t *wait_list, clk_event_t *event) {
    return __bh_enqueue_block((Handle)BITS_OF(queue), MARKER, 0, 0, 0, 0, wait_count, wait_list, (ulong *)event);
}

#define ON_EVENT(operation, operand) __bh_event(__bh_launch(), operation, BITS_OF(event), operand)
OVERLOAD clk_event_t create_user_event(void) { RETURN_AS(clk_event_t, __bh_event(__bh_launch(), CREATE, 0, 0)) }
OVERLOAD bool is_valid_event(clk_event_t event) { return ON_EVENT(IS_VALID, 0); }
OVERLOAD void retain_event(clk_event_t event) { ON_EVENT(RETAIN, 0); }
OVERLOAD void release_event(clk_event_t event) { ON_EVENT(RELEASE, 0); }
OVERLOAD void set_user_event_status(clk_event_t event, int status) { ON_EVENT(SET_STATUS, status); }

OVERLOAD void capture_event_profiling_info(clk_event_t event, clk_profiling_info name, global void *times) {
    if (name != CLK_PROFILING_COMMAND_EXEC_TIME)
        return;
    // These stores let the checked mode see the bounds, and that the values are set.
    vstore2((ulong2)0, 0, (global ulong *)times);
    ON_EVENT(CAPTURE_TIMES, (ulong)times);
}

uint __bh_block_sub_groups(const void *range) {
    return (__bh_group_items(__bh_launch(), range) + DEFAULT_SUB_GROUP_SIZE - 1) / DEFAULT_SUB_GROUP_SIZE;
}

uint __bh_block_sub_group_size(const void *range) {
    return min(__bh_group_items(__bh_launch(), range), DEFAULT_SUB_GROUP_SIZE);
}

static ndrange_t range_of(uint dimensions, const private size_t *offset, const private size_t *size,
                          const private size_t *group) {
    ndrange_t range = {dimensions};
    _Pragma("unroll") for (uint axis = 0; axis < dimensions; axis++) {
        range.globalWorkOffset[axis] = offset[axis];
        range.globalWorkSize[axis] = size[axis];
        range.localWorkSize[axis] = group[axis];
    }
    return range;
}

OVERLOAD ndrange_t ndrange_1D(size_t offset, size_t size, size_t group) { return range_of(1, &offset, &size, &group); }
OVERLOAD ndrange_t ndrange_1D(size_t size, size_t group) { return ndrange_1D(0, size, group); }
OVERLOAD ndrange_t ndrange_1D(size_t size) { return ndrange_1D(0, size, 0); }

#define SIZES const private size_t *
#define RANGES(N)                                                                                                 \
    OVERLOAD ndrange_t ndrange_##N##D(SIZES offset, SIZES size, SIZES group) { return range_of(N, offset, size, group); } \
    OVERLOAD ndrange_t ndrange_##N##D(SIZES size, SIZES group) {                                                  \
        size_t zeros[N] = {0};                                                                                    \
        return range_of(N, zeros, size, group);                                                                   \
    }                                                                                                             \
    OVERLOAD ndrange_t ndrange_##N##D(SIZES size) {                                                               \
        size_t zeros[N] = {0};                                                                                    \
        return range_of(N, zeros, size, zeros);                                                                   \
    }
RANGES(2)
RANGES(3)
