// Random walks. A work-item whose walker fades takes the next from its group's counter, as in MCX-CL's photon loop.
// The seed belongs to the walker, so that the result does not depend on which work-item takes it.
__kernel void work_counter(__global const uint *seeds, __global float *scores, int per_group)
{
    __local int remaining;
    if (get_local_id(0) == 0)
        remaining = per_group;
    barrier(CLK_LOCAL_MEM_FENCE);
    int walker = -1;
    uint state = 0;
    float weight = 0.0f, position = 0.0f, score = 0.0f;
    for (;;) {
        if (weight < 0.01f) {
            if (walker >= 0)
                scores[walker] = score;
            int ticket = atomic_dec(&remaining);
            if (ticket <= 0)
                break;
            walker = get_group_id(0) * per_group + ticket - 1;
            state = seeds[walker];
            weight = 1.0f;
            position = score = 0.0f;
        }
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        float chance = ((state >> 8) + 1) * 0x1p-24f, stride = -log(chance);
        position += stride * cos(6.283f * chance);
        weight *= exp(-0.05f * stride);
        score += weight * fabs(position);
    }
}
