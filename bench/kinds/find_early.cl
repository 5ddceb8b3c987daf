// Each work-item scans its share, and stops once it or another has an earlier match, as in Boost.Compute's find.
__kernel void find_early(__global const int *values, __global uint *found, int wanted, uint n, uint share)
{
    uint i = get_global_id(0) * share, end = min(i + share, n);
    while (i < end && *found > i) {
        const int value = values[i];
        if (value == wanted) {
            atomic_min(found, i);
            return;
        }
        i++;
    }
}
