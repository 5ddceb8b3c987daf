// One layer of a neural network: a group sums a 16 x 16 block of weighted inputs, then all weights are corrected.
// Row and column 0 of the weights hold biases.
#define SIDE 16

__kernel void backprop_forward(__global const float *input, __global const float *weights, __global float *sums,
                               __local float *nodes, __local float *products, int hidden)
{
    int block = get_group_id(1), tx = get_local_id(0), ty = get_local_id(1);
    int index = (hidden + 1) * (SIDE * block + ty + 1) + tx + 1;
    if (tx == 0)
        nodes[ty] = input[SIDE * block + ty + 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    products[ty * SIDE + tx] = weights[index];
    barrier(CLK_LOCAL_MEM_FENCE);
    products[ty * SIDE + tx] *= nodes[ty];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int span = 2; span <= SIDE; span *= 2) {
        if (ty % span == 0)
            products[ty * SIDE + tx] += products[(ty + span / 2) * SIDE + tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (tx == 0)
        sums[block * hidden + ty] = products[ty];
}

__kernel void backprop_adjust(__global const float *delta, __global const float *input, __global float *weights,
                              __global float *previous, int hidden)
{
    int block = get_group_id(1), tx = get_local_id(0), ty = get_local_id(1);
    int from = SIDE * block + ty + 1, to = tx + 1, index = (hidden + 1) * from + to;
    weights[index] += 0.3f * delta[to] * input[from] + 0.3f * previous[index];
    previous[index] = 0.3f * delta[to] * input[from] + 0.3f * previous[index];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ty == 0 && block == 0) {
        weights[to] += 0.3f * delta[to] + 0.3f * previous[to];
        previous[to] = 0.3f * delta[to] + 0.3f * previous[to];
    }
}
