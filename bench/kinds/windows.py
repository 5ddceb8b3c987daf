"""Filters that read a window of an image or a volume."""

import numpy as np
from numpy.random import Generator

from benchmark.workload import Array, In, Launch, Out, Size, uniform, workload

PITCH = 2048


@workload()
def clipped_window(size: Size, rng: Generator) -> list[Launch]:
    depth, side, radius = size(64, step=8), 128, 2
    volume, weights = uniform(rng, (depth, side, side), 0, 1), uniform(rng, (2 * radius + 1,) * 3, 0, 1)
    padded, sums = np.pad(volume, radius), np.zeros(volume.shape)
    for (z, y, x), weight in np.ndenumerate(weights):
        sums += weight * padded[z : z + depth, y : y + side, x : x + side]
    out = Out(np.float32, sums, tol=1e-5)
    return [Launch("clipped_window", (side, side, depth), None, In(volume), In(weights), out, radius)]


def median3(a: Array, b: Array, c: Array) -> Array:
    return (a.astype(np.int32) + b + c - np.max([a, b, c], axis=0) - np.min([a, b, c], axis=0)).astype(np.uint8)


@workload()
def byte_median(size: Size, rng: Generator) -> list[Launch]:
    width, height = PITCH - 16, size(2048, step=16)
    image = rng.integers(0, 256, (height + 2, PITCH), np.uint8)
    columns = median3(image[:-2], image[1:-1], image[2:])
    out = Out(np.uint8, median3(columns[:, :width], columns[:, 1 : width + 1], columns[:, 2 : width + 2]))
    return [Launch("byte_median", (width, height), (16, 16), In(image), out, 1, width, height)] * 10


@workload()
def enlarge(size: Size, rng: Generator) -> list[Launch]:
    height, x = size(2048, step=16), np.arange(PITCH)
    image = uniform(rng, (height // 2, PITCH))
    rows = 0.25 * image[:, x // 2 + 2 * (x % 2)] + 0.75 * image[:, x // 2]
    out = Out(np.float32, rows.repeat(2, axis=0), tol=1e-6)
    return [Launch("enlarge", (PITCH, height), (16, 16), In(image), out, 0)] * 6
