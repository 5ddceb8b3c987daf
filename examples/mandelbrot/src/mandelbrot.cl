// Unfused, the arithmetic is exactly the host's.
#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(global uint *steps, uint limit) {
    size_t column = get_global_id(0), row = get_global_id(1);
    float2 c = (float2)(column * 0.03125f - 2, row * 0.09375f - 1.125f), z = 0;
    uint step = 0;
    for (; step < limit && z.x * z.x + z.y * z.y <= 4; step++)
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    steps[row * get_global_size(0) + column] = step;
}
