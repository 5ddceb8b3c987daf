// A particle filter's resampling: each item scans the cumulative weights for the first that reaches its own draw.
__kernel void resample(__global const double *x, __global const double *cumulative, __global const double *draws,
                       __global double *chosen, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        int index = n - 1;
        for (int k = 0; k < n; k++)
            if (cumulative[k] >= draws[i]) {
                index = k;
                break;
            }
        chosen[i] = x[index];
    }
}
