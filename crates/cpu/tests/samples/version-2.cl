// The source of version-2.bin, which `bulkhead build` made with -cl-std=CL3.0 for sse4.2, then for aarch64.
global int calls = 100;
constant int squares[] = {0, 1, 4, 9, 16, 25, 36, 49};
typedef struct { char tag; long step; } Step;

kernel void advance(global const int *from, global int *to, Step step) {
    size_t i = get_global_id(0);
    to[i] = from[i] + squares[i % 8] + step.tag * step.step;
}

kernel __attribute__((reqd_work_group_size(8, 1, 1))) void reverse(global int *v, local int *spare) {
    local int own[8];
    size_t i = get_local_id(0);
    own[i] = spare[i] = v[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    v[get_global_id(0)] = own[7 - i] + spare[7 - i];
}

kernel void report(read_only image2d_t image, sampler_t sampler) {
    printf("%d %.1f\n", ++calls, exp2(read_imagef(image, sampler, (int2)(1, 0)).x));
}
