"""Arithmetic in wide vectors and in doubles."""

import numpy as np
from numpy.random import Generator

from benchmark.workload import In, Launch, Out, Size, uniform, workload


@workload()
def float16_math(size: Size, rng: Generator) -> list[Launch]:
    n = size(1 << 18)
    x = uniform(rng, (n, 16), 0.5, 3)
    out = Out(np.float32, np.exp(x, dtype=np.float64) + np.log(x, dtype=np.float64), tol=1e-6)
    return [Launch("float16_math", n, 64, In(x), out)] * 3


@workload()
def long_formula(size: Size, rng: Generator) -> list[Launch]:
    n, inputs, terms = size(16384), 16, 144
    start = rng.random((inputs, n))
    t = [start[i % inputs] for i in range(inputs + terms)]
    for i in range(2000):
        a, b, c = (t[i * factor % 1009 % len(t)] for factor in (389, 577, 811))
        last = t[inputs + i % terms] = (t[inputs + (i - 1) % terms] * ((i % 97 + 1) / 128) + a) / (1.5 + b * c)
    return [Launch("long_formula", n, 64, In(start), Out(np.float64, last, tol=1e-13))]


@workload()
def ell_double(size: Size, rng: Generator) -> list[Launch]:
    rows, offsets = size(90_000, step=300), np.array([-300, -1, 0, 1, 300])
    columns = np.arange(rows) + offsets[:, None]
    values = rng.random(columns.shape) * ((columns >= 0) & (columns < rows))
    columns, x = (columns % rows).astype(np.int32), rng.random(rows)
    y = Out(np.float64, (values * x[columns]).sum(axis=0), tol=1e-14)
    return [Launch("ell_double", 128 * 256, 128, In(columns), In(values), In(x), y, rows, len(offsets))] * 40


@workload()
def register_tile(size: Size, rng: Generator) -> list[Launch]:
    n = size(384, power=3, step=32)
    a, b = rng.random((2, n, n))
    return [
        Launch("register_tile", (n // 4, n // 4), (8, 1), In(a), In(b), Out(np.float64, a @ b, tol=1e-13), n, 1)
    ] * 2
