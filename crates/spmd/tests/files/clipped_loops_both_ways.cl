// The order of each item's rounds is kept, downwards and from a chosen start too.
// run: global=30 y=uint[30] z=uint[30] n=int:30
//   => y=(fold(j, min(i + 2, 29) - max(i - 2, 0) + 1, s, 0, s * 3 + min(i + 2, 29) - j))
//   z=(fold(j, 5 - max(i - 27, 0), s, 0, s * 3 + max(i - 27, 0) + j))
// applies: clipped-loops
kernel void k(global uint *y, global uint *z, int n) {
    int i = get_global_id(0);
    uint down = 0, up = 0;
    for (int j = min(i + 2, n - 1); j >= max(i - 2, 0); j--) down = down * 3 + j;
    for (int j = i + 2 >= n ? i + 3 - n : 0; j < 5; j++) up = up * 3 + j;
    y[i] = down;
    z[i] = up;
}
