"""Dense and sparse linear algebra."""

import numpy as np
from numpy.random import Generator
from numpy.typing import DTypeLike

from benchmark.workload import In, Launch, Out, Size, uniform, workload


def gemm(
    kernel: str, n: int, rng: Generator, dtype: DTypeLike = np.float32, tol: float = 1e-4, per_item: int = 1
) -> list[Launch]:
    a, b = rng.uniform(-1, 1, (2, n, n)).astype(dtype)
    c = Out(dtype, a.astype(np.float64) @ b, tol=tol)
    return [Launch(kernel, (n // per_item, n // per_item), (16, 16), In(a), In(b), c, n)]


@workload()
def sgemm_naive(size: Size, rng: Generator) -> list[Launch]:
    return gemm("sgemm_naive", size(576, power=3, step=64), rng)


@workload("gemm_tiled.cl")
def sgemm_tiled(size: Size, rng: Generator) -> list[Launch]:
    return gemm("gemm_tiled", size(576, power=3, step=64), rng)


@workload()
def sgemm_blocked(size: Size, rng: Generator) -> list[Launch]:
    return gemm("sgemm_blocked", size(704, power=3, step=64), rng, per_item=4)


@workload("gemm_tiled.cl", options="-DUSE_DOUBLE")
def dgemm_tiled(size: Size, rng: Generator) -> list[Launch]:
    return gemm("gemm_tiled", size(448, power=3, step=64), rng, np.float64, tol=1e-12)


@workload()
def cgemv(size: Size, rng: Generator) -> list[Launch]:
    n = size(1600, power=2, step=64)
    a, x = uniform(rng, (n, 2 * n)).view(np.complex64), uniform(rng, 2 * n).view(np.complex64)
    y = Out(np.complex64, a @ x.astype(np.complex128), tol=1e-4)
    return [Launch("cgemv", n * 64, 64, In(a), In(x), y, n)] * 6


@workload()
def spmv_csr(size: Size, rng: Generator) -> list[Launch]:
    rows = size(128_000)
    lengths = rng.geometric(1 / 16, rows)
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    columns = (np.repeat(np.arange(rows), lengths) + rng.integers(-4000, 4000, starts[-1])) % rows
    values, x = uniform(rng, columns.size), uniform(rng, rows)
    y = Out(np.float32, np.add.reduceat(values.astype(np.float64) * x[columns], starts[:-1]), tol=1e-4)
    return [Launch("spmv_csr", rows, 128, In(starts), In(columns.astype(np.int32)), In(values), In(x), y, rows)] * 6


@workload()
def private_arrays(size: Size, rng: Generator) -> list[Launch]:
    count, n = size(12_288), 24
    pool = uniform(rng, count + n * (n + 1) - 1)
    systems = np.lib.stride_tricks.sliding_window_view(pool, n * (n + 1)).reshape(count, n, n + 1)
    solutions = np.linalg.solve(systems[..., :n] + n * np.eye(n), systems[..., n:])
    return [Launch("private_arrays", count, 64, In(pool), Out(np.float32, solutions, tol=1e-4))]
