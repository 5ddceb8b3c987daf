// Pair forces with a cut-off in a periodic box. A few groups of one work-item share the atoms, as in OpenMM on a CPU.
#define BOX 4.0f

__kernel void lone_pair_forces(__global const float4 *atoms, __global float4 *forces, int n)
{
    int begin = get_group_id(0) * n / get_num_groups(0), end = (get_group_id(0) + 1) * n / get_num_groups(0);
    for (int i = begin; i < end; i++) {
        float4 atom = atoms[i], force = 0.0f;
        for (int j = 0; j < n; j++) {
            float4 delta = atoms[j] - atom;
            delta.xyz -= floor(delta.xyz * (1.0f / BOX) + 0.5f) * BOX;
            float squared = dot(delta.xyz, delta.xyz);
            if (squared < 3.0f && j != i) {
                float inverse = rsqrt(squared);
                force.xyz += delta.xyz * (atom.w * atoms[j].w * inverse * inverse * exp(-squared));
            }
        }
        forces[i] = force;
    }
}
