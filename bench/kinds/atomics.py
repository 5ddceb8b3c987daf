"""Loops around atomic operations."""

import numpy as np
from numpy.random import Generator

from benchmark.workload import Array, In, InOut, Launch, Out, Size, workload


def float_histogram(size: Size, rng: Generator, bins_used: int) -> list[Launch]:
    n, items = size(1 << 20), 4096
    features = rng.integers(0, bins_used, (n, 4), np.uint8)
    # Eighths add up exactly in any order, so a single lost update shows.
    weights = rng.integers(1, 9, n).astype(np.float32) / np.float32(8)
    slots = (np.arange(n) % items // 256 * 256)[:, None] + 64 * np.arange(4) + features
    sums = Out(np.float32, np.bincount(slots.ravel(), weights.repeat(4), items))
    return [Launch("float_histogram", items, 256, In(features), In(weights), sums, n)]


@workload("float_histogram.cl")
def local_cas(size: Size, rng: Generator) -> list[Launch]:
    return float_histogram(size, rng, bins_used=64)


@workload("float_histogram.cl")
def local_cas_few_bins(size: Size, rng: Generator) -> list[Launch]:
    return float_histogram(size, rng, bins_used=4)


@workload("float_histogram.cl", "-DUNROLLED")
def local_cas_unrolled(size: Size, rng: Generator) -> list[Launch]:
    return float_histogram(size, rng, bins_used=64)


@workload()
def contended_cas(size: Size, rng: Generator) -> list[Launch]:
    n = size(1 << 19)
    # Whole numbers add up exactly in any order while the total is below 2 ** 24.
    values = rng.choice(np.array([-1, 1, 2], np.float32), n)
    total = InOut(np.zeros(1, np.float32), [values.sum(dtype=np.float64)])
    return [Launch("contended_cas", n, 256, In(values), total)]


def walk(seeds: Array) -> Array:
    state, weight = seeds.copy(), np.ones(seeds.size)
    position, score = np.zeros((2, seeds.size))
    while (alive := weight >= 0.01).any():
        state ^= state << 13
        state ^= state >> 17
        state ^= state << 5
        chance = ((state >> 8) + 1) / 2**24
        stride = -np.log(chance)
        position += stride * np.cos(6.283 * chance)
        weight *= np.exp(-0.05 * stride)
        score += alive * weight * np.abs(position)
    return score


@workload()
def work_counter(size: Size, rng: Generator) -> list[Launch]:
    groups, per_group = size(2, step=1), 64 * 200
    seeds = rng.integers(1, 1 << 32, groups * per_group, np.uint32)
    # Rounding can give a walker its last step or not, which is less than a thousandth of its score.
    scores = Out(np.float32, walk(seeds), tol=1e-3)
    return [Launch("work_counter", groups * 64, 64, In(seeds), scores, per_group)]


@workload()
def find_early(size: Size, rng: Generator) -> list[Launch]:
    n = size(4 << 20)
    values = rng.integers(0, 1000, n, np.int32)
    values[rng.integers(n - n // 16, n, 3)] = -1
    found = InOut(np.array([n], np.uint32), [np.argmax(values == -1)])
    return [Launch("find_early", 2, None, In(values), found, -1, n, n // 2)]
