"""Data movement and parallel primitives."""

import itertools
import math

import numpy as np
from numpy.random import Generator

from benchmark.workload import In, InOut, Launch, Local, Out, Size, Temp, uniform, workload


@workload()
def triad(size: Size, rng: Generator) -> list[Launch]:
    n = size(6 << 20)
    b, c = uniform(rng, (2, n))
    return [Launch("triad", n, 256, Out(np.float32, b + 3 * c, tol=1e-6), In(b), In(c), 3.0)] * 6


@workload()
def prime_size(size: Size, rng: Generator) -> list[Launch]:
    n = next(n for n in itertools.count(size(1_000_000)) if all(n % d for d in range(2, math.isqrt(n) + 1)))
    steps, dt = 16, 0.03125
    x, v = start = uniform(rng, (2, n))
    for _ in range(steps):
        v = v - dt * (x + x * x * x)
        x = x + dt * v
    return [Launch("prime_size", n, None, InOut(start[0], x, tol=1e-5), InOut(start[1], v, tol=1e-5), dt)] * steps


@workload()
def transpose(size: Size, rng: Generator) -> list[Launch]:
    width, height = size(2000, power=2, step=16), size(1600, power=2, step=16)
    matrix = uniform(rng, (height, width))
    return [Launch("transpose", (width, height), (16, 16), In(matrix), Out(np.float32, matrix.T), width, height)] * 5


@workload()
def reduce_tree(size: Size, rng: Generator) -> list[Launch]:
    n = size(4 << 20)
    values = uniform(rng, n, 0, 1)
    sums = Out(np.float32, values.reshape(-1, 256).sum(1, dtype=np.float64), tol=1e-6)
    return [Launch("reduce_tree", n, 256, In(values), sums, Local(256 * 4), n)]


@workload()
def scan(size: Size, rng: Generator) -> list[Launch]:
    n = size(2 << 20, step=256 * 256)
    values = rng.integers(0, 1000, n, np.uint32)
    out = Out(np.uint32, np.cumsum(values, dtype=np.uint32))
    totals, scratch = Temp(np.zeros(n // 256, np.uint32)), Local(256 * 4)
    return [
        Launch("scan_groups", n, 256, In(values), out, totals, scratch),
        Launch("scan_totals", 256, 256, totals, n // 256, scratch),
        Launch("add_totals", n, 256, out, totals),
    ]


@workload("histogram.cl")
def histogram_local(size: Size, rng: Generator) -> list[Launch]:
    n = size(8 << 20)
    data = rng.integers(0, 128, n, np.uint8) + rng.integers(0, 129, n, np.uint8)
    bins = InOut(np.zeros(256, np.uint32), np.bincount(data, minlength=256))
    return [Launch("histogram_local", size(120 * 256), 256, In(data), bins, n)]


@workload("histogram.cl")
def histogram_global(size: Size, rng: Generator) -> list[Launch]:
    n, count = size(4 << 20), 1 << 16
    data = uniform(rng, n, 0, 1)
    bins = InOut(np.zeros(count, np.uint32), np.bincount((data * count).astype(int), minlength=count))
    return [Launch("histogram_global", n, 256, In(data), bins, count)]


@workload()
def bitonic_sort(size: Size, rng: Generator) -> list[Launch]:
    n, group = size.pow2(1 << 18), 256
    values = rng.integers(0, 1 << 32, n, np.uint32)
    keys, block = InOut(values, np.sort(values)), Local(2 * group * 4)
    launches = [Launch("bitonic_local", n // 2, group, keys, block, 2, 2 * group)]
    run = 4 * group
    while run <= n:
        stride = run // 2
        while stride > group:
            launches.append(Launch("bitonic_global", n // 2, group, keys, run, stride))
            stride //= 2
        launches.append(Launch("bitonic_local", n // 2, group, keys, block, run, run))
        run *= 2
    return launches
