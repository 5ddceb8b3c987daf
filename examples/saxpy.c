// Runs saxpy.cl, given as source, as SPIR-V or as a program binary, and checks the result.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 100003, LONGEST_FILE = 1 << 20 };

static void check(cl_int status, const char *step) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "cannot %s: OpenCL error %d\n", step, status);
    exit(1);
}

static cl_program load(cl_context context, cl_device_id device, const char *path) {
    static unsigned char content[LONGEST_FILE];
    FILE *file = fopen(path, "rb");
    size_t size = file ? fread(content, 1, sizeof content, file) : 0;
    if (size == 0 || !feof(file)) {
        fprintf(stderr, "cannot read %s\n", path);
        exit(1);
    }
    fclose(file);

    cl_int status;
    cl_program program;
    if (memcmp(content, "\x03\x02\x23\x07", 4) == 0)
        program = clCreateProgramWithIL(context, content, size, &status);
    else if (memcmp(content, "BULKHEAD", 8) == 0)
        program = clCreateProgramWithBinary(context, 1, &device, &size, &(const unsigned char *){content}, NULL, &status);
    else
        program = clCreateProgramWithSource(context, 1, &(const char *){(char *)content}, &size, &status);
    check(status, "create the program");
    return program;
}

static void build(cl_program program, cl_device_id device) {
    cl_int status = clBuildProgram(program, 1, &device, "", NULL, NULL);
    size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = malloc(size);
    if (log && clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL) == CL_SUCCESS)
        fputs(log, stderr);
    free(log);
    check(status, "build the program");
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s saxpy.cl | saxpy.spv | saxpy.bin\n", argv[0]);
        return 2;
    }
    cl_platform_id platform;
    cl_device_id device;
    char name[256];
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL), "name the platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");

    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "create a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "create a queue");
    cl_program program = load(context, device, argv[1]);
    build(program, device);
    cl_kernel kernel = clCreateKernel(program, "saxpy", &status);
    check(status, "create the kernel");

    static float x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; i++) x[i] = i, y[i] = 1;
    cl_mem x_buffer = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof x, x, &status);
    check(status, "create a buffer");
    cl_mem y_buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof y, y, &status);
    check(status, "create a buffer");

    check(clSetKernelArg(kernel, 0, sizeof(float), &(float){2}), "set a");
    check(clSetKernelArg(kernel, 1, sizeof x_buffer, &x_buffer), "set x");
    check(clSetKernelArg(kernel, 2, sizeof y_buffer, &y_buffer), "set y");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){COUNT}, NULL, 0, NULL, NULL), "launch");
    check(clEnqueueReadBuffer(queue, y_buffer, CL_TRUE, 0, sizeof y, y, 0, NULL, NULL), "read the result");

    clReleaseMemObject(y_buffer);
    clReleaseMemObject(x_buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);

    int right = 0;
    for (int i = 0; i < COUNT; i++) right += y[i] == 2 * i + 1;
    printf("%s: %d of %d results are right\n", name, right, COUNT);
    return right != COUNT;
}
