// Adds a group's carry to structs of 64 bytes, as in the last step of PyOpenCL's scan of structs.
typedef struct { int count[16]; } Counts;

Counts combine(Counts left, Counts right)
{
    for (int i = 0; i < 16; i++)
        right.count[i] = add_sat(left.count[i], right.count[i]);
    return right;
}

__kernel void struct_copy(__global const Counts *in, __global const int *continues, __global Counts *out, int n)
{
    int share = n / get_num_groups(0), begin = share * get_group_id(0);
    Counts carry = in[get_group_id(0)];
    for (int i = begin + get_local_id(0); i < begin + share; i += get_local_size(0)) {
        Counts item = in[i];
        if (continues[i])
            item = combine(carry, item);
        out[i] = item;
    }
}
