// Breadth-first search with a flag for each node: one kernel expands the frontier, the other advances it.
typedef struct {
    int first_edge, edge_count;
} Node;

__kernel void bfs_expand(__global const Node *nodes, __global const int *edges, __global char *frontier,
                         __global char *reached, __global const char *visited, __global int *depth, int count)
{
    int node = get_global_id(0);
    if (node < count && frontier[node]) {
        frontier[node] = 0;
        for (int e = nodes[node].first_edge; e < nodes[node].first_edge + nodes[node].edge_count; e++) {
            int other = edges[e];
            if (!visited[other]) { // Every item that gets here stores the same values.
                depth[other] = depth[node] + 1;
                reached[other] = 1;
            }
        }
    }
}

__kernel void bfs_advance(__global char *frontier, __global char *reached, __global char *visited,
                          __global char *goes_on, int count)
{
    int node = get_global_id(0);
    if (node < count && reached[node]) {
        frontier[node] = visited[node] = *goes_on = 1;
        reached[node] = 0;
    }
}
