// Motion search: the sum of absolute differences of a 4 x 4 block at each of 17 x 17 shifts.
#define REACH 8
#define SIDE (2 * REACH + 1)

__kernel void sad(__global const uchar *frame, __global const uchar *reference, __global ushort *sums,
                  int width, int height)
{
    int block = get_group_id(0), left = block % (width / 4) * 4, top = block / (width / 4) * 4;
    for (int shift = get_local_id(0); shift < SIDE * SIDE; shift += get_local_size(0)) {
        int dx = shift % SIDE - REACH, dy = shift / SIDE - REACH, sum = 0;
        for (int y = 0; y < 4; y++)
            for (int x = 0; x < 4; x++) {
                int rx = clamp(left + dx + x, 0, width - 1), ry = clamp(top + dy + y, 0, height - 1);
                sum += abs(reference[ry * width + rx] - frame[(top + y) * width + left + x]);
            }
        sums[block * SIDE * SIDE + shift] = sum;
    }
}
