// Lennard-Jones forces from lists of neighbours, which are stored rank by rank.
__kernel void md(__global const float4 *position, __global const int *neighbours, __global float4 *force,
                 int atoms, int ranks, float cutoff_squared, float repulsion, float attraction)
{
    uint atom = get_global_id(0);
    float4 own = position[atom], sum = 0.0f;
    for (int rank = 0; rank < ranks; rank++) {
        float4 other = position[neighbours[rank * atoms + atom]];
        float dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z;
        float squared = dx * dx + dy * dy + dz * dz;
        if (squared < cutoff_squared) {
            float inverse2 = 1.0f / squared, inverse6 = inverse2 * inverse2 * inverse2;
            float strength = inverse2 * inverse6 * (repulsion * inverse6 - attraction);
            sum.x += dx * strength;
            sum.y += dy * strength;
            sum.z += dz * strength;
        }
    }
    force[atom] = sum;
}
