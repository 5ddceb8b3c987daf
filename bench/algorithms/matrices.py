"""Factorisations, products and statistics, mostly in their plainest form."""

import numpy as np
from numpy.random import Generator

from benchmark.workload import In, InOut, Launch, Local, Out, Size, Temp, uniform, workload


@workload()
def lud(size: Size, rng: Generator) -> list[Launch]:
    n = size(768, power=3, step=16)
    lower = np.tril(rng.uniform(-1, 1, (n, n)), -1) / n**0.5
    upper = np.triu(rng.uniform(-1, 1, (n, n)), 1) + np.eye(n) * n**0.5
    matrix = InOut((lower @ upper + upper).astype(np.float32), lower + upper, tol=1e-4)
    block, launches = Local(16 * 16 * 4), []
    for at in range(0, n, 16):
        launches.append(Launch("lud_diagonal", 16, 16, matrix, block, n, at))
        if rest := n - at - 16:
            launches.append(Launch("lud_perimeter", 2 * rest, 32, matrix, block, block, block, n, at))
            launches.append(Launch("lud_interior", (rest, rest), (16, 16), matrix, block, block, n, at))
    return launches


@workload()
def atax(size: Size, rng: Generator) -> list[Launch]:
    n = size(2560, power=2)
    a, x = uniform(rng, (n, n)), uniform(rng, n)
    matrix, partial, y = In(a), Temp(x), Out(np.float32, a.T @ (a @ x.astype(np.float64)), tol=1e-4)
    return [
        Launch("atax_rows", n, 256, matrix, In(x), partial, n),
        Launch("atax_columns", n, 256, matrix, partial, y, n),
    ] * 2


@workload()
def syrk(size: Size, rng: Generator) -> list[Launch]:
    n, alpha, beta = size(448, power=3, step=32), 1.5, 0.5
    a, c = uniform(rng, (2, n, n))
    result = InOut(c, alpha * a.astype(np.float64) @ a.T + beta * c, tol=1e-4)
    return [Launch("syrk", (n, n), (32, 8), In(a), result, alpha, beta, n)]


@workload()
def covariance(size: Size, rng: Generator) -> list[Launch]:
    rows, columns = size(640, step=8), 448
    table = uniform(rng, (rows, columns), 0, 1)
    data, mean, result = Temp(table), Temp(table[0]), Out(np.float32, np.cov(table.T), tol=1e-4)
    return [
        Launch("covariance_mean", columns, 64, data, mean, rows, columns),
        Launch("covariance_centre", (columns, rows), (32, 8), data, mean, rows, columns),
        Launch("covariance", columns, 64, data, result, rows, columns),
    ]


@workload()
def kmeans(size: Size, rng: Generator) -> list[Launch]:
    count, clusters, features = size(200_000, step=1000), 12, 34
    # Whole numbers make the distances exact, so no rounding decides which centre is nearest.
    points = rng.integers(0, 100, (features, count)).astype(np.float32)
    centres = rng.integers(0, 100, (clusters, features)).astype(np.float32)
    distances = (centres**2).sum(1, keepdims=True) - 2 * centres @ points
    buffers = In(points), In(centres), Out(np.int32, distances.argmin(0))
    return [Launch("kmeans", -(-count // 256) * 256, 256, *buffers, count, clusters, features)] * 2
