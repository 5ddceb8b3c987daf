// The assignment step of k-means. Points are stored feature by feature.
__kernel void kmeans(__global const float *points, __global const float *centres, __global int *nearest,
                     int count, int clusters, int features)
{
    unsigned int point = get_global_id(0);
    if (point < count) {
        int best = 0;
        float least = FLT_MAX;
        for (int c = 0; c < clusters; c++) {
            float distance = 0.0f;
            for (int f = 0; f < features; f++) {
                float difference = points[f * count + point] - centres[c * features + f];
                distance += difference * difference;
            }
            if (distance < least) {
                least = distance;
                best = c;
            }
        }
        nearest[point] = best;
    }
}
