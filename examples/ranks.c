// Gives each MPI rank of a machine a NUMA node of its own, and sums a range across all ranks.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <mpi.h>
#include <stdio.h>

enum { ITEMS = 1 << 22, MOST_DOMAINS = 256 };

static const char *SOURCE = "kernel void sum(global long *total) { atom_add(total, get_global_id(0)); }";

static void check(cl_int status, const char *step) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "cannot %s: OpenCL error %d\n", step, status);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

// The device has the cores that the launcher left to this process. If it bound the rank to a node, that is all.
static cl_device_id device_of(int rank_on_machine) {
    cl_platform_id platform;
    cl_device_id whole, nodes[MOST_DOMAINS];
    cl_device_affinity_domain domains;
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &whole, NULL), "find a device");
    check(clGetDeviceInfo(whole, CL_DEVICE_PARTITION_AFFINITY_DOMAIN, sizeof domains, &domains, NULL), "ask for domains");
    if (!(domains & CL_DEVICE_AFFINITY_DOMAIN_NUMA)) return whole;

    cl_device_partition_property by_node[] = {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, CL_DEVICE_AFFINITY_DOMAIN_NUMA, 0};
    cl_uint count;
    check(clCreateSubDevices(whole, by_node, MOST_DOMAINS, nodes, &count), "divide the device");
    return nodes[rank_on_machine % count];
}

int main(int argc, char **argv) {
    int rank, ranks, rank_on_machine;
    MPI_Comm machine;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &rank_on_machine);

    cl_device_id device = device_of(rank_on_machine), parent;
    cl_uint units;
    check(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL), "count the units");
    check(clGetDeviceInfo(device, CL_DEVICE_PARENT_DEVICE, sizeof parent, &parent, NULL), "ask for the parent");
    printf("rank %d: %s, compute units: %u\n", rank, parent ? "a sub-device" : "the whole device", units);

    // A context of only that sub-device keeps its buffers on the node.
    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "create a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "create a queue");
    cl_program program = clCreateProgramWithSource(context, 1, &SOURCE, NULL, &status);
    check(status, "create the program");
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "build the program");
    cl_kernel kernel = clCreateKernel(program, "sum", &status);
    check(status, "create the kernel");

    cl_long own = 0, total;
    size_t first = (size_t)rank * ITEMS, count = ITEMS;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof own, &own, &status);
    check(status, "create a buffer");
    check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "set the argument");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, &first, &count, NULL, 0, NULL, NULL), "launch");
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof own, &own, 0, NULL, NULL), "read the result");

    MPI_Allreduce(&own, &total, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    cl_long all = (cl_long)ranks * ITEMS;
    int is_right = total == all * (all - 1) / 2;
    if (rank == 0) printf("the sum over %d ranks is %s\n", ranks, is_right ? "right" : "wrong");
    MPI_Finalize();
    return !is_right;
}
