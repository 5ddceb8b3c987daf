// Each work-item sorts its own numbers in a private array.
#define COUNT 32

__kernel void bubble_sort(__global const float *in, __global float *out)
{
    float values[COUNT];
    int first = get_global_id(0) * COUNT;
    for (int i = 0; i < COUNT; i++)
        values[i] = in[first + i];
    for (int end = COUNT - 1; end > 0; end--)
        for (int i = 0; i < end; i++)
            if (values[i] > values[i + 1]) {
                float larger = values[i];
                values[i] = values[i + 1];
                values[i + 1] = larger;
            }
    for (int i = 0; i < COUNT; i++)
        out[first + i] = values[i];
}
