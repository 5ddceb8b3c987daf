// Stands in for libcuda.so.1, so that the driver's own logic can be tested without a GPU.
//
// It has two cards of 64 MiB. The host cannot use their addresses, a card cannot use the other's, and a stream
// runs nothing until someone waits or asks, so a missing copy or wait shows. Every kernel is taken to be
//     kernel void add(global int *v, int k) { v[get_global_id(0)] += k; }
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { INVALID = 1, NO_MEMORY = 2, NO_CONTEXT = 201, NOT_FOUND = 500, ILLEGAL_ADDRESS = 700 };
enum { CARDS = 2, CARD_BYTES = 64 << 20, TAG_SHIFT = 56, MOST_BLOCKS = 4096 };

typedef struct Stream Stream;
typedef struct { Stream *stream; size_t position; double time; } Event;
typedef struct { size_t origin[2]; unsigned type; size_t host, device, array, pitch; } Plane;
typedef struct { Plane from, to; size_t bytes, rows; } PlaneCopy;
// The start of `Grid` in `crates/protocol/src/gpu.rs`.
typedef struct { uint64_t first_id[3], first_group[3], row_length; } Grid;

typedef struct {
    enum { COPY, SET, ADD, WAIT, RECORD } kind;
    char *to, *from;
    size_t count;
    uint32_t value;
    Event *recorded, awaited;
} Operation;

struct Stream { Operation *operations; size_t count, done; int card; };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
// `card` is -1 for pinned memory of the host.
static struct { char *start; size_t bytes; int card; } blocks[MOST_BLOCKS];
static size_t used[CARDS];
static int faults[CARDS];
static __thread int contexts[16], depth;

#define CARD contexts[depth - 1]
static void unlock(int *held) { pthread_mutex_unlock(&lock); }
#define ENTER                                                             \
    __attribute__((cleanup(unlock))) int held = pthread_mutex_lock(&lock); \
    if (!depth) return NO_CONTEXT;                                        \
    if (faults[CARD]) return faults[CARD]

static char *within(size_t address, size_t bytes, int card) {
    char *start = (char *)(address - ((size_t)(card + 1) << TAG_SHIFT));
    for (int i = 0; i < MOST_BLOCKS; i++)
        if (blocks[i].card == card && blocks[i].start && start >= blocks[i].start &&
            start + bytes <= blocks[i].start + blocks[i].bytes)
            return start;
    return NULL;
}

static void run(Stream *stream, size_t end) {
    while (stream && stream->done < end && !faults[stream->card]) {
        Operation next = stream->operations[stream->done++];
        struct timespec now;
        switch (next.kind) {
        case COPY:
            memmove(next.to, next.from, next.count);
            if (next.value) free(next.from);
            break;
        case SET:
            for (size_t i = 0; i < next.count; i++) next.to[i] = next.value >> i % 4 * 8;
            break;
        case ADD:
            faults[stream->card] = next.to ? 0 : ILLEGAL_ADDRESS;
            for (size_t i = 0; next.to && i < next.count; i++) ((uint32_t *)next.to)[i] += next.value;
            break;
        case WAIT: run(next.awaited.stream, next.awaited.position); break;
        case RECORD:
            clock_gettime(CLOCK_MONOTONIC, &now);
            next.recorded->time = now.tv_sec * 1e3 + now.tv_nsec * 1e-6;
        }
    }
}

static int push(Stream *stream, Operation operation) {
    if (stream->card != CARD || (operation.kind <= SET && !operation.to) || (operation.kind == COPY && !operation.from))
        return INVALID;
    stream->operations = realloc(stream->operations, (stream->count + 1) * sizeof operation);
    stream->operations[stream->count++] = operation;
    return 0;
}

static int allocate(size_t *address, size_t bytes, int card) {
    for (int i = 0; i < MOST_BLOCKS; i++)
        if (!blocks[i].start) {
            blocks[i] = (typeof(*blocks)){memset(aligned_alloc(256, bytes + 255 & -256), 0xdd, bytes), bytes, card};
            *address = (size_t)blocks[i].start + ((size_t)(card + 1) << TAG_SHIFT);
            return 0;
        }
    return NO_MEMORY;
}

static int release(size_t address, int card) {
    char *start = within(address, 1, card);
    for (int i = 0; start && i < MOST_BLOCKS; i++)
        if (blocks[i].start == start) {
            if (card >= 0) used[card] -= blocks[i].bytes;
            free(start);
            blocks[i].start = NULL;
            return 0;
        }
    abort();
}

int cuInit(unsigned flags) { return fputs("CUDA has started\n", stderr) < 0; }
int cuDriverGetVersion(int *version) { return *version = 13000, 0; }
int cuGetErrorName(int status, const char **name) { return *name = "CUDA_ERROR", 0; }
int cuDeviceGetCount(int *count) { return *count = CARDS, 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetName(char *name, int room, int device) { return snprintf(name, room, "Mock %d", device) < 0; }
int cuDeviceGetUuid_v2(char *uuid, int device) { return memset(uuid, device + 1, 16), 0; }
int cuDeviceGetAttribute(int *value, int which, int device) { return *value = which == 75 ? 9 : which == 76 ? 0 : 1 << 16, 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { return *bytes = CARD_BYTES, 0; }
int cuDevicePrimaryCtxRetain(size_t *context, int device) { return *context = device + 1, 0; }
int cuCtxPushCurrent_v2(size_t context) { return contexts[depth++] = context - 1, 0; }
int cuCtxPopCurrent_v2(size_t *context) { return *context = contexts[--depth] + 1, 0; }

int cuMemAlloc_v2(size_t *address, size_t bytes) {
    ENTER;
    return used[CARD] + bytes > CARD_BYTES ? NO_MEMORY : (used[CARD] += bytes, allocate(address, bytes, CARD));
}
int cuMemFree_v2(size_t address) { ENTER; return release(address, CARD); }
int cuMemHostAlloc(size_t *address, size_t bytes, unsigned flags) { ENTER; return allocate(address, bytes, -1); }
int cuMemFreeHost(size_t address) { ENTER; return release(address, -1); }

// Like CUDA, it has dealt with pageable memory when it returns.
static int copy(size_t to, int is_to_device, size_t from, int is_from_device, size_t bytes, Stream *stream) {
    Operation copy = {COPY, within(to, bytes, is_to_device ? CARD : -1), within(from, bytes, is_from_device ? CARD : -1), bytes};
    int waits = !is_to_device && !copy.to;
    if (waits) copy.to = (char *)to;
    if (!is_from_device && !copy.from) copy.from = memcpy(malloc(bytes), (char *)from, bytes), copy.value = 1;
    int status = push(stream, copy);
    if (waits) run(stream, stream->count);
    return status ? status : faults[CARD];
}
int cuMemcpyHtoDAsync_v2(size_t to, size_t from, size_t bytes, Stream *stream) { ENTER; return copy(to, 1, from, 0, bytes, stream); }
int cuMemcpyDtoHAsync_v2(size_t to, size_t from, size_t bytes, Stream *stream) { ENTER; return copy(to, 0, from, 1, bytes, stream); }
int cuMemcpyDtoDAsync_v2(size_t to, size_t from, size_t bytes, Stream *stream) { ENTER; return copy(to, 1, from, 1, bytes, stream); }
int cuMemcpy2DAsync_v2(const PlaneCopy *plane, Stream *stream) {
    ENTER;
    Plane to = plane->to, from = plane->from;
    int status = to.pitch < plane->bytes || from.pitch < plane->bytes ? INVALID : 0;
    for (size_t row = 0; row < plane->rows && !status; row++)
        status = copy(to.host + to.device + row * to.pitch, to.type == 2, from.host + from.device + row * from.pitch,
                      from.type == 2, plane->bytes, stream);
    return status;
}
static int set(size_t to, uint32_t value, size_t bytes, Stream *stream) {
    ENTER;
    return push(stream, (Operation){SET, within(to, bytes, CARD), .count = bytes, .value = value});
}
int cuMemsetD8Async(size_t to, uint8_t value, size_t count, Stream *stream) { return set(to, value * 0x01010101u, count, stream); }
int cuMemsetD32Async(size_t to, uint32_t value, size_t count, Stream *stream) { return to % 4 ? INVALID : set(to, value, 4 * count, stream); }

int cuStreamCreate(Stream **stream, unsigned flags) { ENTER; return (*stream = calloc(1, sizeof **stream))->card = CARD, 0; }
int cuStreamSynchronize(Stream *stream) { ENTER; return run(stream, stream->count), faults[CARD]; }
int cuStreamQuery(Stream *stream) { return cuStreamSynchronize(stream); }
int cuStreamDestroy_v2(Stream *stream) { return cuStreamSynchronize(stream); }
int cuStreamWaitEvent(Stream *stream, Event *event, unsigned flags) { ENTER; return push(stream, (Operation){WAIT, .awaited = *event}); }
int cuStreamWriteValue32_v2(Stream *stream, char *to, uint32_t value, unsigned flags) {
    ENTER;
    int status = push(stream, (Operation){SET, to, .count = 4, .value = value});
    return run(stream, stream->count), status;
}

int cuEventCreate(Event **event, unsigned flags) { return !(*event = calloc(1, sizeof **event)); }
int cuEventRecord(Event *event, Stream *stream) {
    ENTER;
    *event = (Event){stream, stream->count + 1};
    return push(stream, (Operation){RECORD, .recorded = event});
}
int cuEventSynchronize(Event *event) { ENTER; return run(event->stream, event->position), faults[CARD]; }
int cuEventQuery(Event *event) { return cuEventSynchronize(event); }
int cuEventElapsedTime(float *time, Event *start, Event *end) { return *time = end->time - start->time, start->time && end->time ? 0 : INVALID; }

int cuModuleLoadData(size_t *module, const char *cubin) { ENTER; return *module = 1, memcmp(cubin, "\177ELF", 4) ? INVALID : 0; }
int cuModuleUnload(size_t module) { return 0; }
int cuModuleGetFunction(size_t *function, size_t module, const char *name) { return *function = 1, 0; }
int cuModuleGetGlobal_v2(size_t *address, size_t *bytes, size_t module, const char *name) { return NOT_FOUND; }
int cuFuncGetAttribute(int *value, int which, size_t function) { return *value = 0; }
int cuFuncSetAttribute(size_t function, int which, int value) { return 0; }

int cuLaunchKernel(size_t function, unsigned blocks, unsigned rows, unsigned slices, unsigned threads, unsigned height,
                   unsigned depth_of_block, unsigned shared, Stream *stream, void **parameters, void **extra) {
    ENTER;
    Grid *grid = parameters[0];
    size_t count = (size_t)blocks * threads < grid->row_length ? (size_t)blocks * threads : grid->row_length;
    size_t address = *(size_t *)parameters[1] + 4 * grid->first_id[0];
    char *values = within(address, 4 * count, CARD) ?: within(address, 4 * count, -1);
    return push(stream, (Operation){ADD, values, .count = count, .value = *(uint32_t *)parameters[2]});
}
