// Heat in a stack of chips. Each item walks up through the layers, keeping three of them in variables.
__kernel void hotspot3d(__global const float *power, __global const float *in, __global float *out,
                        int nx, int ny, int nz, float side, float vertical, float centre)
{
    int i = get_global_id(0), j = get_global_id(1), c = i + j * nx, layer = nx * ny;
    int w = i == 0 ? c : c - 1, e = i == nx - 1 ? c : c + 1;
    int n = j == 0 ? c : c - nx, s = j == ny - 1 ? c : c + nx;
    float below = in[c], here = below;
    for (int k = 0; k < nz; k++) {
        float above = k < nz - 1 ? in[c + layer] : here;
        out[c] = centre * here + side * (in[w] + in[e] + in[n] + in[s]) + vertical * (below + above) + power[c];
        below = here;
        here = above;
        c += layer, w += layer, e += layer, n += layer, s += layer;
    }
}
