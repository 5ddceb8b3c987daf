// Stands in for libcuda.so.1, so that the driver's own logic can be tested without a GPU.
//
// It has two GPUs of 64 MiB. The host cannot use their addresses, a GPU cannot use the other's, and a stream
// runs nothing until someone waits or asks, so a missing copy or wait shows. It does no more than CUDA's manual promises.
// Every kernel is taken to be
//     kernel void add(global int *v, int k) { v[get_global_id(0)] += k; }
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { INVALID = 1, NO_MEMORY = 2, UNAVAILABLE = 46, NO_CONTEXT = 201, NOT_FOUND = 500, ILLEGAL_ADDRESS = 700 };
enum { GPUS = 2, GPU_BYTES = 64 << 20, TAG_SHIFT = 56, MOST_BLOCKS = 4096 };

typedef struct Stream Stream;
typedef struct { Stream *stream; size_t position; double time; } Event;
typedef struct { size_t origin[2]; unsigned type; size_t host, device, array, pitch; } Plane;
typedef struct { Plane from, to; size_t bytes, rows; } PlaneCopy;
// The start of `Grid` in `crates/protocol/src/gpu.rs`.
typedef struct { uint64_t first_id[3], first_group[3], row_length, item_stride; } Grid;

typedef struct {
    enum { COPY, SET, ADD, WAIT, RECORD } kind;
    char *to, *from;
    size_t count;
    uint32_t value;
    Event *recorded, awaited;
} Operation;

struct Stream { Operation *operations; size_t count, done; int gpu; Stream *next; };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
// `gpu` is -1 for pinned memory of the host. A block that has been mapped also has the address `mapped`.
static struct { char *start; size_t bytes; int gpu; size_t mapped; } blocks[MOST_BLOCKS];
static Stream *streams;
static size_t used[GPUS];
static int faults[GPUS];
static __thread int contexts[16], depth;

#define CARD contexts[depth - 1]
static void unlock(int *held) { pthread_mutex_unlock(&lock); }
#define ENTER                                                             \
    __attribute__((cleanup(unlock))) int held = pthread_mutex_lock(&lock); \
    if (!depth) return NO_CONTEXT;                                        \
    if (faults[CARD]) return faults[CARD]

static char *within(size_t address, size_t bytes, int gpu) {
    char *start = (char *)(address - ((size_t)(gpu + 1) << TAG_SHIFT));
    for (int i = 0; i < MOST_BLOCKS; i++) {
        size_t offset = blocks[i].mapped ? address - blocks[i].mapped : start - blocks[i].start;
        if (blocks[i].gpu == gpu && blocks[i].start && offset <= blocks[i].bytes && bytes <= blocks[i].bytes - offset)
            return blocks[i].start + offset;
    }
    return NULL;
}

static void run(Stream *stream, size_t end) {
    while (stream && stream->done < end && !faults[stream->gpu]) {
        Operation next = stream->operations[stream->done++];
        struct timespec now;
        switch (next.kind) {
        case COPY: memmove(next.to, next.from, next.count); break;
        case SET:
            for (size_t i = 0; i < next.count; i++) next.to[i] = next.value >> i % 4 * 8;
            break;
        case ADD:
            faults[stream->gpu] = next.to ? 0 : ILLEGAL_ADDRESS;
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
    if (stream->gpu != CARD || (operation.kind <= SET && !operation.to) || (operation.kind == COPY && !operation.from))
        return INVALID;
    stream->operations = realloc(stream->operations, (stream->count + 1) * sizeof operation);
    stream->operations[stream->count++] = operation;
    return 0;
}

static int allocate(size_t *address, size_t bytes, int gpu) {
    for (int i = 0; i < MOST_BLOCKS; i++)
        if (!blocks[i].start) {
            blocks[i] = (typeof(*blocks)){memset(aligned_alloc(512, bytes + 511 & -512), 0xdd, bytes), bytes, gpu};
            *address = (size_t)blocks[i].start + ((size_t)(gpu + 1) << TAG_SHIFT);
            return 0;
        }
    return NO_MEMORY;
}

static int release(size_t address, int gpu) {
    char *start = within(address, 1, gpu);
    for (int i = 0; start && i < MOST_BLOCKS; i++)
        if (blocks[i].start == start) {
            if (gpu >= 0) used[gpu] -= blocks[i].bytes;
            free(start);
            blocks[i].start = NULL;
            return 0;
        }
    abort();
}

int cuInit(unsigned flags) { return fputs("CUDA has started\n", stderr) < 0; }
int cuDriverGetVersion(int *version) { return *version = 13000, 0; }
int cuGetErrorName(int status, const char **name) { return *name = "CUDA_ERROR", 0; }
int cuDeviceGetCount(int *count) { return *count = GPUS, 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetName(char *name, int room, int device) { return snprintf(name, room, "Mock %d", device) < 0; }
int cuDeviceGetUuid_v2(char *uuid, int device) { return memset(uuid, device + 1, 16), 0; }
int cuDeviceGetAttribute(int *value, int which, int device) {
    // MOCK_CUDA_MODES has a digit for each GPU, its compute mode.
    const char *modes = getenv("MOCK_CUDA_MODES") ?: "00";
    switch (which) {
    case 10: case 51: return *value = 32, 0;
    case 14: return *value = 512, 0;
    case 18: case 76: return *value = 0, 0;
    case 20: return *value = modes[device] - '0', 0;
    case 32: return *value = device, 0;
    case 75: return *value = 9, 0;
    default: return *value = 1 << 16, 0;
    }
}
int cuDeviceTotalMem_v2(size_t *bytes, int device) { return *bytes = GPU_BYTES, 0; }
// Another process holds every GPU that is in an exclusive mode.
int cuDevicePrimaryCtxRetain(size_t *context, int device) {
    int mode;
    return cuDeviceGetAttribute(&mode, 20, device), *context = device + 1, mode ? UNAVAILABLE : 0;
}
int cuDevicePrimaryCtxRelease_v2(int device) { return 0; }
int cuCtxSynchronize(void) {
    ENTER;
    for (Stream *stream = streams; stream; stream = stream->next) run(stream, stream->gpu == CARD ? stream->count : 0);
    return faults[CARD];
}
int cuCtxPushCurrent_v2(size_t context) { return contexts[depth++] = context - 1, 0; }
int cuCtxPopCurrent_v2(size_t *context) { return *context = contexts[--depth] + 1, 0; }

int cuMemAlloc_v2(size_t *address, size_t bytes) {
    ENTER;
    return used[CARD] + bytes > GPU_BYTES ? NO_MEMORY : (used[CARD] += bytes, allocate(address, bytes, CARD));
}
int cuMemFree_v2(size_t address) { ENTER; return release(address, CARD); }
int cuMemHostAlloc(size_t *address, size_t bytes, unsigned flags) { ENTER; return allocate(address, bytes, -1); }
int cuMemFreeHost(size_t address) { ENTER; return release(address, -1); }
int cuPointerGetAttribute(size_t *value, int which, size_t address) {
    ENTER;
    return *value = address, within(address, 1, CARD) || within(address, 1, -1) ? 0 : INVALID;
}

int cuMemGetAllocationGranularity(size_t *bytes, void *request, int option) { return *bytes = 2 << 20, 0; }
int cuMemAddressReserve(size_t *address, size_t bytes, size_t alignment, size_t wanted, uint64_t flags) {
    size_t start = (size_t)mmap(NULL, bytes + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return *address = start + alignment - 1 & -alignment, 0;
}
int cuMemAddressFree(void *address, size_t bytes) { return munmap(address, bytes); }
int cuMemCreate(size_t *memory, size_t bytes, void *request, uint64_t flags) { return cuMemAlloc_v2(memory, bytes); }
int cuMemRelease(size_t memory) { return 0; }
int cuMemMap(size_t address, size_t bytes, size_t offset, size_t memory, uint64_t flags) {
    ENTER;
    char *start = within(memory, bytes, CARD);
    for (int i = 0; start && i < MOST_BLOCKS; i++)
        if (blocks[i].start == start) return blocks[i].mapped = address, 0;
    return INVALID;
}
int cuMemUnmap(size_t address, size_t bytes) { ENTER; return within(address, bytes, CARD) ? release(address, CARD) : INVALID; }
int cuMemSetAccess(size_t address, size_t bytes, void *permissions, size_t count) { return 0; }
int cuTexObjectCreate(uint64_t *object, void *resource, void *sampling, void *view) { return *object = 1, 0; }
int cuTexObjectDestroy(uint64_t object) { return 0; }

// Even pageable memory is touched only when the copy's turn comes. An address of the GPU is never the host's.
static char *end_of_copy(size_t address, size_t bytes, int is_on_device, int gpu) {
    char *on_gpu = within(address, is_on_device ? bytes : 1, gpu);
    return is_on_device ? on_gpu : on_gpu ? NULL : (char *)address;
}
static int copy(size_t to, int is_to_device, size_t from, int is_from_device, size_t bytes, Stream *stream) {
    char *target = end_of_copy(to, bytes, is_to_device, CARD), *source = end_of_copy(from, bytes, is_from_device, CARD);
    return push(stream, (Operation){COPY, target, source, bytes});
}
int cuMemcpyHtoDAsync_v2(size_t to, size_t from, size_t bytes, Stream *stream) { ENTER; return copy(to, 1, from, 0, bytes, stream); }
int cuMemcpyDtoHAsync_v2(size_t to, size_t from, size_t bytes, Stream *stream) { ENTER; return copy(to, 0, from, 1, bytes, stream); }
int cuMemcpyDtoDAsync_v2(size_t to, size_t from, size_t bytes, Stream *stream) { ENTER; return copy(to, 1, from, 1, bytes, stream); }
int cuMemcpy2DAsync_v2(const PlaneCopy *plane, Stream *stream) {
    ENTER;
    Plane to = plane->to, from = plane->from;
    int has_foreign_pitch = to.type == 2 && from.type == 2 && (to.pitch | from.pitch) % 512;
    int status = to.pitch < plane->bytes || from.pitch < plane->bytes || has_foreign_pitch ? INVALID : 0;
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

int cuStreamCreate(Stream **stream, unsigned flags) {
    ENTER;
    *(*stream = malloc(sizeof **stream)) = (Stream){.gpu = CARD, .next = streams};
    return streams = *stream, 0;
}
int cuStreamSynchronize(Stream *stream) { ENTER; return run(stream, stream->count), faults[CARD]; }
int cuStreamQuery(Stream *stream) { return cuStreamSynchronize(stream); }
int cuStreamDestroy_v2(Stream *stream) { return cuStreamSynchronize(stream); }
int cuStreamWaitEvent(Stream *stream, Event *event, unsigned flags) { ENTER; return push(stream, (Operation){WAIT, .awaited = *event}); }
int cuStreamWriteValue32_v2(Stream *stream, char *to, uint32_t value, unsigned flags) {
    ENTER;
    int status = push(stream, (Operation){SET, to, .count = 4, .value = value});
    return run(stream, stream->count), status;
}

// A graph is the operations of a stream that has had no others.
int cuStreamBeginCapture_v2(Stream *stream, int mode) { return stream->count ? INVALID : 0; }
int cuStreamEndCapture(Stream *stream, Stream **graph) {
    ENTER;
    *(*graph = malloc(sizeof **graph)) = *stream;
    stream->operations = NULL, stream->count = 0;
    return (*graph)->done ? INVALID : 0;
}
int cuGraphInstantiateWithFlags(Stream **executable, Stream *graph, uint64_t flags) { return *executable = graph, 0; }
int cuGraphDestroy(Stream *graph) { return 0; }
int cuGraphExecDestroy(Stream *executable) { return 0; }
int cuGraphLaunch(Stream *executable, Stream *stream) {
    ENTER;
    int status = fputs("a graph is launched\n", stderr) < 0;
    for (size_t i = 0; i < executable->count && !status; i++) status = push(stream, executable->operations[i]);
    return status;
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
    count += 3 * grid->item_stride;
    size_t address = *(size_t *)parameters[1] + 4 * grid->first_id[0];
    char *values = within(address, 4 * count, CARD) ?: within(address, 4 * count, -1);
    return push(stream, (Operation){ADD, values, .count = count, .value = *(uint32_t *)parameters[2]});
}
