"""Graphs and dynamic programming."""

import numpy as np
from numpy.random import Generator

from benchmark.workload import In, InOut, Launch, Local, Size, Temp, workload


@workload()
def pathfinder(size: Size, rng: Generator) -> list[Launch]:
    columns, rows, launches = size(100_000, step=1000), 10, 12
    cost = rng.integers(0, 10, (rows * launches, columns), np.int32)
    best = start = np.zeros(columns, np.int32)
    for row in cost:
        padded = np.pad(best, 1, mode="edge")
        best = np.minimum(np.minimum(padded[:-2], best), padded[2:]) + row
    grid, a, b, line = In(cost), InOut(start, best), Temp(start), Local(256 * 4)
    items = -(-columns // (256 - 2 * rows)) * 256
    return [
        Launch("pathfinder", items, 256, grid, *pair, line, line, columns, number * rows, rows)
        for number, pair in enumerate([(a, b), (b, a)] * (launches // 2))
    ]


@workload()
def bfs(size: Size, rng: Generator) -> list[Launch]:
    count = size(800_000)
    degrees = rng.integers(2, 11, count, np.int32)
    sources, edges = np.repeat(np.arange(count), degrees), rng.integers(0, count, degrees.sum(), np.int32)
    start = np.where(np.arange(count) == 0, 0, -1).astype(np.int32)
    depth, levels = start.copy(), 0
    while (found := edges[depth[sources] == levels]).size:
        levels += 1
        depth[found[depth[found] < 0]] = levels
    nodes = In(np.stack([np.cumsum(degrees) - degrees, degrees], 1).astype(np.int32))
    root = (start == 0).astype(np.int8)
    flags = Temp(root), Temp(np.zeros_like(root)), Temp(root)
    return [
        Launch("bfs_expand", count, 256, nodes, In(edges), *flags, InOut(start, depth), count),
        Launch("bfs_advance", count, 256, *flags, InOut(np.zeros(1, np.int8), [1]), count),
    ] * levels


@workload()
def nw(size: Size, rng: Generator) -> list[Launch]:
    n, gap = size(2048, power=2, step=16), 3
    match = rng.integers(-4, 6, (20, 20), np.int32)[np.ix_(*rng.integers(0, 20, (2, n)))]
    gaps = gap * np.arange(n + 1, dtype=np.int32)
    start = np.zeros((n + 1, n + 1), np.int32)
    start[0] = start[:, 0] = -gaps
    end = start.copy()
    for above, row, gains in zip(end, end[1:], match):
        row[1:] = np.maximum(above[:-1] + gains, above[1:] - gap)
        row[:] = np.maximum.accumulate(row + gaps) - gaps
    buffers, blocks, launches = (In(match), InOut(start, end)), n // 16, []
    for diagonal in range(2 * blocks - 1):
        first, last = max(0, diagonal - blocks + 1), min(diagonal, blocks - 1)
        launches.append(Launch("nw", (last - first + 1) * 16, 16, *buffers, n, gap, diagonal, first))
    return launches
