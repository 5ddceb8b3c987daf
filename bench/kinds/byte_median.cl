// The median of the three column medians of a 3x3 window of bytes, as Halide writes an image's interior:
// 16x16 tiles, the last one shifted inwards, 32-bit addresses and no tests at the edges.
#define PITCH 2048

uchar median3(uchar a, uchar b, uchar c)
{
    return max(min(max(a, b), c), min(a, b));
}

#define COLUMN(i) median3(in[(i) - PITCH], in[i], in[(i) + PITCH])

__kernel void byte_median(__global const uchar *restrict in, __global uchar *restrict out, int left, int width, int height)
{
    int x = (int)get_group_id(0) * 16 + (int)get_local_id(0);
    int y = min((int)get_group_id(1) * 16, height - 16) + (int)get_local_id(1);
    int centre = (y + 1) * PITCH + x + left;
    out[y * width + x] = median3(COLUMN(centre - 1), COLUMN(centre), COLUMN(centre + 1));
}
