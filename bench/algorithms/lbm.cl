// One D2Q9 lattice-Boltzmann step on a torus: pull from the neighbours, then relax or bounce back.
__constant int EX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
__constant int EY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
__constant int OPPOSITE[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
__constant float WEIGHT[9] = {4.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 9,
                              1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36};

__kernel void lbm(__global const float *in, __global float *out, __global const uchar *solid, int n, float omega)
{
    int x = get_global_id(0), y = get_global_id(1), cell = y * n + x;
    float f[9], density = 0.0f, ux = 0.0f, uy = 0.0f;
    for (int q = 0; q < 9; q++) {
        int sx = x - EX[q], sy = y - EY[q];
        sx = sx < 0 ? n - 1 : sx == n ? 0 : sx;
        sy = sy < 0 ? n - 1 : sy == n ? 0 : sy;
        f[q] = in[(q * n + sy) * n + sx];
        density += f[q];
        ux += EX[q] * f[q];
        uy += EY[q] * f[q];
    }
    if (solid[cell]) {
        for (int q = 0; q < 9; q++)
            out[q * n * n + cell] = f[OPPOSITE[q]];
        return;
    }
    ux /= density;
    uy /= density;
    for (int q = 0; q < 9; q++) {
        float along = EX[q] * ux + EY[q] * uy;
        float rest = WEIGHT[q] * density * (1.0f + 3.0f * along + 4.5f * along * along - 1.5f * (ux * ux + uy * uy));
        out[q * n * n + cell] = f[q] + omega * (rest - f[q]);
    }
}
