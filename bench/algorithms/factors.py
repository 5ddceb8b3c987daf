"""Elimination, orthogonalisation and products that work in place."""

import numpy as np
from numpy.random import Generator

from benchmark.workload import In, InOut, Launch, Out, Size, Temp, uniform, workload


@workload()
def gaussian(size: Size, rng: Generator) -> list[Launch]:
    n = size(384, power=3, step=16)
    start, right = uniform(rng, (n, n)) + np.float32(n**0.5 * 4) * np.eye(n, dtype=np.float32), uniform(rng, n)
    expect = np.column_stack([start, right]).astype(np.float64)
    for t in range(n - 1):
        expect[t + 1 :] -= np.outer(expect[t + 1 :, t] / expect[t, t], expect[t])
    factors, a, b = Temp(start), InOut(start, expect[:, :n], tol=1e-4), InOut(right, expect[:, n], tol=1e-4)
    launches = []
    for t in range(n - 1):
        launches.append(Launch("gaussian_factors", n, None, factors, a, n, t))
        launches.append(Launch("gaussian_subtract", (n, n), (16, 16), factors, a, b, n, t))
    return launches


@workload()
def gemm_in_place(size: Size, rng: Generator) -> list[Launch]:
    n, alpha, beta = size(512, power=3, step=32), 1.5, 0.5
    a, b, c = uniform(rng, (3, n, n))
    result = InOut(c, alpha * a.astype(np.float64) @ b + beta * c, tol=1e-4)
    return [Launch("gemm_in_place", (n, n), (32, 8), In(a), In(b), result, alpha, beta, n, n, n)]


@workload()
def sgemm_panel(size: Size, rng: Generator) -> list[Launch]:
    n = size(640, power=3, step=128)
    a, b, c = uniform(rng, (3, n, n))
    result = InOut(c, c + b.T.astype(np.float64) @ a, tol=1e-4)
    return [Launch("sgemm_panel", (n // 8, n // 2), (16, 8), In(a), In(b), result, n)]


@workload()
def gesummv(size: Size, rng: Generator) -> list[Launch]:
    n, alpha, beta = size(2048, power=2), 1.5, 0.5
    (a, b), x, zeros = uniform(rng, (2, n, n)), uniform(rng, n), np.zeros(n, np.float32)
    y = InOut(zeros, (alpha * a + beta * b) @ x.astype(np.float64), tol=1e-4)
    return [Launch("gesummv", n, 256, In(a), In(b), In(x), y, Temp(zeros), alpha, beta, n)]


@workload()
def gramschmidt(size: Size, rng: Generator) -> list[Launch]:
    n = size(256, power=3, step=64)
    start = uniform(rng, (n, n)) + np.float32(n**0.5 * 2) * np.eye(n, dtype=np.float32)
    basis, triangle = np.linalg.qr(start.astype(np.float64))
    a, r, q = Temp(start), Temp(start), Out(np.float32, basis * np.sign(triangle.diagonal()), tol=1e-3)
    launches = []
    for k in range(n):
        launches.append(Launch("gramschmidt_norm", 64, 64, a, r, k, n))
        launches += [Launch(f"gramschmidt_{step}", n, 64, a, r, q, k, n) for step in ("scale", "project")]
    return launches


@workload()
def adi(size: Size, rng: Generator) -> list[Launch]:
    n = size(1024, power=2)
    a, b, x = uniform(rng, (n, n), 0, 1), uniform(rng, (n, n), 4, 5), uniform(rng, (n, n))
    diagonal, solution = b.astype(np.float64), x.astype(np.float64)
    for factor, pivot, value in ((a.T, diagonal.T, solution.T), (a, diagonal, solution)):
        for i in range(1, n):
            value[i] -= value[i - 1] * factor[i] / pivot[i - 1]
            pivot[i] -= factor[i] ** 2 / pivot[i - 1]
    buffers = In(a), InOut(b, diagonal, tol=1e-5), InOut(x, solution, tol=1e-5)
    columns = [Launch("adi_columns", n, 256, *buffers, i, n) for i in range(1, n)]
    return [Launch("adi_rows", n, 256, *buffers, n), *columns]
