"""Kernels written for CPUs: a few work-items, or groups of one."""

import numpy as np
from numpy.random import Generator

from benchmark.workload import In, Launch, Out, Size, uniform, workload


@workload()
def lone_pair_forces(size: Size, rng: Generator) -> list[Launch]:
    n, box = size(1536, power=2), 4
    # On this lattice squared distances are exact, so the cut-off does not hang on rounding.
    sites = np.stack(np.unravel_index(rng.choice(256**3, n, replace=False), (256,) * 3), axis=1) * (box / 256)
    charges, forces = uniform(rng, n, 0, 4), np.zeros((n, 4))
    for i in range(n):
        delta = sites - sites[i]
        delta -= np.floor(delta / box + 0.5) * box
        squared = (delta * delta).sum(axis=1)
        near = (squared < 3) & (squared > 0)
        forces[i, :3] = charges[i] * (charges[near] * np.exp(-squared[near]) / squared[near]) @ delta[near]
    atoms = np.column_stack([sites, charges]).astype(np.float32)
    return [Launch("lone_pair_forces", 12, 1, In(atoms), Out(np.float32, forces, tol=1e-4), n)]


@workload()
def lone_gemm(size: Size, rng: Generator) -> list[Launch]:
    n = size(400, power=3, step=16)
    a, b = uniform(rng, (2, n, n))
    return [Launch("lone_gemm", (n, n), (1, 1), In(a), In(b), Out(np.float32, a.astype(np.float64) @ b, tol=1e-5), n)]


@workload()
def long_sums(size: Size, rng: Generator) -> list[Launch]:
    items, run = 4, size(1 << 20)
    # Small whole numbers add up exactly in any order.
    values = rng.integers(-8, 9, (items, run)).astype(np.float32)
    return [Launch("long_sums", items, 1, In(values), Out(np.float32, values.sum(1, dtype=np.float64)), run)] * 8
