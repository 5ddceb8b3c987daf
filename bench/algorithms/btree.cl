// Lookups in a B+ tree. A group serves one query, and each item looks at one key of the node.
#define ORDER 256

typedef struct { int children[ORDER + 1], keys[ORDER + 1]; } Node;

__kernel void btree(__global const Node *nodes, __global const int *queries, __global long *current,
                    __global long *next, __global int *answers, int height)
{
    int t = get_local_id(0), query = get_group_id(0);
    for (int level = 0; level < height; level++) {
        if (nodes[current[query]].keys[t] <= queries[query] && nodes[current[query]].keys[t + 1] > queries[query])
            next[query] = nodes[current[query]].children[t];
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (t == 0)
            current[query] = next[query];
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    if (nodes[current[query]].keys[t] == queries[query])
        answers[query] = nodes[current[query]].children[t];
}
