// The potential on a lattice from the atoms within a cut-off, which a group stages in local memory.
#define STAGED 128

__kernel void cutcp(__global const float4 *atoms, int count, __global float *lattice, float spacing, float cutoff2)
{
    __local float4 staged[STAGED];
    int t = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    float x = spacing * get_global_id(0), y = spacing * get_global_id(1), z = spacing * get_global_id(2);
    float energy = 0.0f, inverse = 1.0f / cutoff2;
    for (int first = 0; first < count; first += STAGED) {
        staged[t] = atoms[first + t];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int a = 0; a < STAGED; a++) {
            float charge = staged[a].w;
            if (charge == 0.0f)
                break;
            float dx = staged[a].x - x, dy = staged[a].y - y, dz = staged[a].z - z;
            float r2 = dx * dx + dy * dy + dz * dz;
            if (r2 < cutoff2) {
                float s = 1.0f - r2 * inverse;
                energy += charge * rsqrt(r2) * s * s;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    lattice[(get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0)] = energy;
}
