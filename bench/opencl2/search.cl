// Breadth-first search in which each level enqueues the next, so the host launches once.
// `frontier` holds the vertices in the order in which they were found.
typedef struct {
    global const int *starts, *edges;
    global int *depths, *frontier, *found;
} Graph;

void visit(Graph graph, int vertex, int depth) {
    for (int edge = graph.starts[vertex]; edge < graph.starts[vertex + 1]; edge++) {
        int next = graph.edges[edge];
        if (graph.depths[next] < 0 && atomic_cmpxchg(&graph.depths[next], -1, depth) < 0)
            graph.frontier[atomic_inc(graph.found)] = next;
    }
}

void level(Graph graph, int first, int depth) {
    int end = *graph.found;
    if (first == end)
        return;
    clk_event_t visited;
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(end - first), 0, NULL, &visited,
                   ^{ visit(graph, graph.frontier[first + get_global_id(0)], depth); });
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), 1, &visited, NULL,
                   ^{ level(graph, end, depth + 1); });
    release_event(visited);
}

kernel void search(global const int *starts, global const int *edges, global int *depths, global int *frontier,
                   global int *found) {
    depths[0] = frontier[0] = 0;
    *found = 1;
    level((Graph){starts, edges, depths, frontier, found}, 0, 1);
}
