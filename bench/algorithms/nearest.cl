// Distances from one place to many records, and what moving each point to a new centre would gain.
typedef struct { float latitude, longitude; } Place;
typedef struct { float weight; long centre; float cost; } Point;

__kernel void nearest_distances(__global const Place *places, __global float *distances, int n, float lat, float lng)
{
    int i = get_global_id(0);
    if (i < n) {
        __global const Place *p = places + i;
        distances[i] = sqrt((lat - p->latitude) * (lat - p->latitude) + (lng - p->longitude) * (lng - p->longitude));
    }
}

__kernel void nearest_gain(__global const Point *points, __global const float *coordinates, __global float *gains,
                           __global char *moves, __local float *centre, int n, int dimensions, int candidate, int k)
{
    int i = get_global_id(0);
    if (get_local_id(0) == 0)
        for (int d = 0; d < dimensions; d++)
            centre[d] = coordinates[d * n + candidate];
    barrier(CLK_LOCAL_MEM_FENCE);
    float cost = 0;
    for (int d = 0; d < dimensions; d++)
        cost += (coordinates[d * n + i] - centre[d]) * (coordinates[d * n + i] - centre[d]);
    cost *= points[i].weight;
    if (cost < points[i].cost) {
        moves[i] = 1;
        gains[i * (k + 1) + k] = cost - points[i].cost;
    } else {
        gains[i * (k + 1) + points[i].centre] += points[i].cost - cost;
    }
}
