// Speckle-reducing anisotropic diffusion, in two passes over a flat range, with tables of neighbours.
__kernel void srad_coefficient(__global const float *picture, __global const int *before, __global const int *after,
                               __global float *north, __global float *south, __global float *west,
                               __global float *east, __global float *coefficient, int n, float speckle)
{
    int i = get_global_id(0);
    if (i >= n * n)
        return;
    int row = i / n, column = i % n;
    float centre = picture[i];
    float dn = picture[before[row] * n + column] - centre, ds = picture[after[row] * n + column] - centre;
    float dw = picture[row * n + before[column]] - centre, de = picture[row * n + after[column]] - centre;
    float gradient = (dn * dn + ds * ds + dw * dw + de * de) / (centre * centre);
    float laplacian = (dn + ds + dw + de) / centre;
    float scale = 1.0f + 0.25f * laplacian;
    float variation = (0.5f * gradient - 0.0625f * laplacian * laplacian) / (scale * scale);
    float c = 1.0f / (1.0f + (variation - speckle) / (speckle * (1.0f + speckle)));
    if (c < 0.0f)
        c = 0.0f;
    else if (c > 1.0f)
        c = 1.0f;
    north[i] = dn;
    south[i] = ds;
    west[i] = dw;
    east[i] = de;
    coefficient[i] = c;
}

__kernel void srad_update(__global float *picture, __global const int *after, __global const float *north,
                          __global const float *south, __global const float *west, __global const float *east,
                          __global const float *coefficient, int n, float rate)
{
    int i = get_global_id(0);
    if (i >= n * n)
        return;
    int row = i / n, column = i % n;
    float flow = coefficient[i] * (north[i] + west[i]) + coefficient[after[row] * n + column] * south[i]
               + coefficient[row * n + after[column]] * east[i];
    picture[i] += 0.25f * rate * flow;
}
