// Forces between particles in neighbouring boxes. A group is a box, and copies each neighbour to local memory.
#define PER_BOX 100
#define THREADS 128

typedef struct { float v, x, y, z; } Four;
typedef struct { int count; int neighbours[27]; } Box;

__kernel void lava(float strength, __global const Box *boxes, __global const Four *places,
                   __global const float *charges, __global Four *forces)
{
    __local Four home[PER_BOX], away[PER_BOX];
    __local float charge[PER_BOX];
    int box = get_group_id(0), first = box * PER_BOX;
    for (int t = get_local_id(0); t < PER_BOX; t += THREADS)
        home[t] = places[first + t];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < boxes[box].count; k++) {
        int other = boxes[box].neighbours[k] * PER_BOX;
        for (int t = get_local_id(0); t < PER_BOX; t += THREADS) {
            away[t] = places[other + t];
            charge[t] = charges[other + t];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        int t = get_local_id(0);
        while (t < PER_BOX) {
            for (int j = 0; j < PER_BOX; j++) {
                float dot = home[t].x * away[j].x + home[t].y * away[j].y + home[t].z * away[j].z;
                float potential = exp(-strength * (home[t].v + away[j].v - dot)), pull = 2 * potential;
                forces[first + t].v += charge[j] * potential;
                forces[first + t].x += charge[j] * pull * (home[t].x - away[j].x);
                forces[first + t].y += charge[j] * pull * (home[t].y - away[j].y);
                forces[first + t].z += charge[j] * pull * (home[t].z - away[j].z);
            }
            t += THREADS;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
