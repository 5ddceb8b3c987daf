// The test for a number that is out of range is gone again where the instruction gives the same.
// normalise has: fcmp olt
// emit has: cvttps2dq
// emit lacks: vcmp
kernel void k(global int *to, global uchar *bytes, global const float *from) {
    int i = get_global_id(0);
    to[i] = from[2 * i];
    bytes[i] = convert_uchar(from[2 * i + 1]);
}
