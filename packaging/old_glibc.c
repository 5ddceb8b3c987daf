// What Debian 12's static LLVM and C++ library call, and glibc 2.28 lacks.
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>

// Always allowed: it only makes reference counts atomic.
char __libc_single_threaded = 0;

// It seeds the names of temporary files.
uint32_t arc4random(void) {
    uint32_t value = 0;
    return getrandom(&value, sizeof value, 0) == sizeof value ? value : (uint32_t)random();
}

// It serves statistics that the worker never asks for.
struct mallinfo2 mallinfo2(void) { return (struct mallinfo2){0}; }
