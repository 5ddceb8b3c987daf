// Sums of two arrays whose strides come from memory, as in dpnp's `array + scalar` and its sliced operands.
// `layout` holds the strides of a, b and c and then the shape, each with one entry for a dimension.
__kernel void strided(__global const float *a, __global const float *b, __global float *c, __global const long *layout)
{
    long i = get_global_id(0);
    c[i * layout[2]] = a[i * layout[0]] + b[i * layout[1]];
}

void add_element(__global const float *a, __global const float *b, __global float *c, __global const long *layout, int rank)
{
    long i = get_global_id(0), at_a = 0, at_b = 0, at_c = 0;
    for (int d = rank - 1; d > 0; d--) {
        long extent = layout[3 * rank + d], outer = i / extent, index = i - outer * extent;
        i = outer;
        at_a += index * layout[d];
        at_b += index * layout[rank + d];
        at_c += index * layout[2 * rank + d];
    }
    c[at_c + i * layout[2 * rank]] = a[at_a + i * layout[0]] + b[at_b + i * layout[rank]];
}

__kernel void strided_rank(__global const float *a, __global const float *b, __global float *c,
                           __global const long *layout, int rank)
{
    add_element(a, b, c, layout, rank);
}

// SYCL passes every argument inside a struct.
typedef struct { int rank, unused; } Functor;

__kernel void strided_struct(__global const float *a, __global const float *b, __global float *c,
                             __global const long *layout, Functor functor)
{
    add_element(a, b, c, layout, functor.rank);
}
