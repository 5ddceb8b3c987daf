"""Device-side enqueue and pipes."""

import numpy as np
from numpy.random import Generator

from benchmark.workload import Array, In, Launch, Out, Pipe, Size, Temp, uniform, workload

OPTIONS = "-cl-std=CL2.0"


def search(neighbours: Array) -> list[Launch]:
    n, degree = neighbours.shape
    depths, frontier = np.full(n, -1), np.array([0])
    for depth in range(n):
        if not frontier.size:
            break
        depths[frontier] = depth
        reached = np.unique(neighbours[frontier])
        frontier = reached[depths[reached] < 0]
    graph = In(np.arange(n + 1, dtype=np.int32) * degree), In(neighbours.astype(np.int32))
    work = Temp(np.zeros(n, np.int32)), Temp(np.zeros(1, np.int32))
    return [Launch("search", 1, None, *graph, Out(np.int32, depths), *work)]


@workload("search.cl", OPTIONS)
def search_random_graph(size: Size, rng: Generator) -> list[Launch]:
    n = size(1 << 20)
    return search(rng.integers(0, n, (n, 6)))


@workload("search.cl", OPTIONS)
def search_grid(size: Size, rng: Generator) -> list[Launch]:
    """Many short levels."""
    side = size(768, power=2, step=16)
    grid = np.arange(side * side).reshape(side, side)
    return search(np.stack([np.roll(grid, step, axis).ravel() for axis in (0, 1) for step in (-1, 1)], axis=1))


def pipeline(values: Array, suffix: str) -> list[Launch]:
    pipe, results = Pipe(8, values.size), Out(np.float32, 2 * values)
    return [
        Launch(f"produce{suffix}", values.size, 256, In(values), pipe),
        Launch(f"consume{suffix}", values.size, 256, pipe, results),
    ]


@workload("pipeline.cl", OPTIONS)
def pipe_by_items(size: Size, rng: Generator) -> list[Launch]:
    return pipeline(uniform(rng, size(1 << 20)), "")


@workload("pipeline.cl", OPTIONS)
def pipe_by_groups(size: Size, rng: Generator) -> list[Launch]:
    return pipeline(uniform(rng, size(4 << 20)), "_in_groups")
