// Stands in for libnvidia-ptxjitcompiler.so.1. It runs the `ptxas` that lies beside it, and if there is none,
// gives an empty object, which is enough for the mock of CUDA.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// Each is a file in memory.
typedef struct { int ptx, object, log; } Compiler;

int nvPTXCompilerCreate(Compiler **compiler, size_t bytes, const char *ptx) {
    *compiler = malloc(sizeof **compiler);
    **compiler = (Compiler){memfd_create("ptx", 0), memfd_create("object", 0), memfd_create("log", 0)};
    return write((*compiler)->ptx, ptx, bytes) != (ssize_t)bytes;
}

int nvPTXCompilerDestroy(Compiler **compiler) {
    int status = close((*compiler)->ptx) | close((*compiler)->object) | close((*compiler)->log);
    free(*compiler);
    return status;
}

int nvPTXCompilerCompile(Compiler *compiler, int count, char **options) {
    Dl_info own;
    dladdr(nvPTXCompilerCompile, &own);
    char ptxas[4096], input[32], output[32], *arguments[16] = {ptxas, input, "-o", output};
    snprintf(ptxas, sizeof ptxas, "%.*s/ptxas", (int)(strrchr(own.dli_fname, '/') - own.dli_fname), own.dli_fname);
    if (access(ptxas, X_OK))
        return write(compiler->object, "\177ELF", 4) != 4;
    snprintf(input, sizeof input, "/dev/fd/%d", compiler->ptx);
    snprintf(output, sizeof output, "/dev/fd/%d", compiler->object);
    memcpy(arguments + 4, options, count * sizeof *options);
    int status = 1, child = vfork();
    if (child == 0) {
        dup2(compiler->log, STDERR_FILENO);
        execv(ptxas, arguments);
        _exit(1);
    }
    waitpid(child, &status, 0);
    return status != 0;
}

static size_t size_of(int file) { return lseek(file, 0, SEEK_END); }
static int read_all(int file, char *to) { return pread(file, to, size_of(file), 0) < 0; }

int nvPTXCompilerGetCompiledProgramSize(Compiler *compiler, size_t *bytes) { return *bytes = size_of(compiler->object), 0; }
int nvPTXCompilerGetCompiledProgram(Compiler *compiler, char *to) { return read_all(compiler->object, to); }
int nvPTXCompilerGetErrorLogSize(Compiler *compiler, size_t *bytes) { return *bytes = size_of(compiler->log), 0; }
int nvPTXCompilerGetErrorLog(Compiler *compiler, char *to) { return read_all(compiler->log, to); }
