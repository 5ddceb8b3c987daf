// Fluxes through the four faces of each cell of an unstructured mesh. A negative neighbour is a wall.
#define FACES 4

typedef struct { float x, y, z; } Vector;

inline float dot_of(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

typedef struct { float density, energy, pressure, speed, sound; Vector momentum; } State;

inline void read_state(__global const float *cells, int i, int n, State *s)
{
    s->density = cells[i];
    s->momentum = (Vector){cells[i + n], cells[i + 2 * n], cells[i + 3 * n]};
    s->energy = cells[i + 4 * n];
    float squared = dot_of(s->momentum, s->momentum) / (s->density * s->density);
    s->pressure = 0.4f * (s->energy - 0.5f * s->density * squared);
    s->speed = sqrt(squared);
    s->sound = sqrt(1.4f * s->pressure / s->density);
}

__kernel void euler(__global const int *neighbours, __global const float *normals, __global const float *cells,
                    __global float *fluxes, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    State own, other;
    read_state(cells, i, n, &own);
    float density = 0, energy = 0;
    Vector momentum = {0, 0, 0};
    for (int face = 0; face < FACES; face++) {
        int next = neighbours[i + face * n];
        Vector normal = {normals[i + face * n], normals[i + (face + FACES) * n], normals[i + (face + 2 * FACES) * n]};
        float push = own.pressure;
        if (next >= 0) {
            read_state(cells, next, n, &other);
            float damping = -0.1f * sqrt(dot_of(normal, normal)) * (own.speed + other.speed + own.sound + other.sound);
            float out = dot_of(normal, own.momentum), in = dot_of(normal, other.momentum);
            density += damping * (own.density - other.density) + 0.5f * (out + in);
            energy += damping * (own.energy - other.energy) + 0.5f * out * (own.energy + own.pressure) / own.density
                    + 0.5f * in * (other.energy + other.pressure) / other.density;
            momentum.x += damping * (own.momentum.x - other.momentum.x);
            momentum.y += damping * (own.momentum.y - other.momentum.y);
            momentum.z += damping * (own.momentum.z - other.momentum.z);
            push = 0.5f * (own.pressure + other.pressure);
        }
        momentum.x += normal.x * push;
        momentum.y += normal.y * push;
        momentum.z += normal.z * push;
    }
    fluxes[i] = density;
    fluxes[i + n] = momentum.x;
    fluxes[i + 2 * n] = momentum.y;
    fluxes[i + 3 * n] = momentum.z;
    fluxes[i + 4 * n] = energy;
}
