// Reorders records of 164 bytes.
typedef struct { int field[41]; } Record;

__kernel void scattered_structs(__global const Record *in, __global const int *order, __global Record *out)
{
    int i = get_global_id(0);
    out[i] = in[order[i]];
}
