// A direct Fourier sum, from samples on an irregular path to voxels.
typedef struct {
    float x, y, z, magnitude;
} Sample;

__kernel void mri_q(__global const float *x, __global const float *y, __global const float *z,
                    __constant Sample *samples, __global float *real, __global float *imaginary, int count)
{
    int voxel = get_global_id(0);
    float px = x[voxel], py = y[voxel], pz = z[voxel], re = 0.0f, im = 0.0f;
    for (int k = 0; k < count; k++) {
        float phase = 2.0f * M_PI_F * (samples[k].x * px + samples[k].y * py + samples[k].z * pz);
        re += samples[k].magnitude * cos(phase);
        im += samples[k].magnitude * sin(phase);
    }
    real[voxel] = re;
    imaginary[voxel] = im;
}
