"""Stencils and pictures."""

import numpy as np
from numpy.random import Generator

from benchmark.workload import Array, Image, In, InOut, Launch, Out, Size, Temp, uniform, workload


def neighbours(grid: Array) -> Array:
    """For each interior point of a 2D grid, the sum of the four next to it."""
    return grid[1:-1, :-2] + grid[1:-1, 2:] + grid[:-2, 1:-1] + grid[2:, 1:-1]


@workload()
def stencil2d(size: Size, rng: Generator) -> list[Launch]:
    n, steps = size(1536, power=2, step=16), 16
    start = uniform(rng, (n, n), 0, 1)
    grid = start.copy()
    for _ in range(steps):
        grid[1:-1, 1:-1] = 0.5 * grid[1:-1, 1:-1] + 0.125 * neighbours(grid)
    a, b = InOut(start, grid, tol=1e-5), Temp(start)
    return [Launch("stencil2d", (n, n), (16, 16), *pair, n, n) for pair in ((a, b), (b, a))] * (steps // 2)


@workload()
def stencil3d(size: Size, rng: Generator) -> list[Launch]:
    n, steps = size(128, power=3, step=32), 8
    grid = start = uniform(rng, (n, n, n), 0, 1)
    for _ in range(steps):
        p, mid = np.pad(grid, 1, mode="edge"), slice(1, -1)
        around = p[mid, mid, :-2] + p[mid, mid, 2:] + p[mid, :-2, mid] + p[mid, 2:, mid]
        grid = 0.4 * grid + 0.1 * (around + p[:-2, mid, mid] + p[2:, mid, mid])
    a, b = InOut(start, grid, tol=1e-5), Temp(np.zeros_like(start))
    return [Launch("stencil3d", (n, n, n), (32, 4, 2), *pair, n) for pair in ((a, b), (b, a))] * (steps // 2)


@workload()
def convolution(size: Size, rng: Generator) -> list[Launch]:
    n, taps = size(1280, power=2, step=16), 9
    picture, weights = uniform(rng, (n + taps - 1, n + taps - 1)), uniform(rng, (taps, taps))
    expect = sum(weights[r, c] * picture[r : r + n, c : c + n] for r, c in np.ndindex(taps, taps))
    return [
        Launch("convolution", (n, n), (16, 16), In(picture), In(weights), Out(np.float32, expect, tol=1e-4), n, taps)
    ]


@workload()
def rgba_sharpen(size: Size, rng: Generator) -> list[Launch]:
    width, height, keep = size(1920, power=2, step=32), size(1080, power=2, step=8), 0.6
    picture = rng.integers(80, 176, (height, width, 4), np.uint8)
    rgb = picture[..., :3].astype(np.int16)
    sharp = np.clip(5 * rgb[1:-1, 1:-1] - neighbours(rgb), 0, 255).astype(np.float32)
    grey = sharp @ np.array([[0.299], [0.587], [0.114]], np.float32)
    expect = picture.copy()
    expect[1:-1, 1:-1, :3] = np.rint(grey + (sharp - grey) * keep)
    out = Out(np.uint8, expect, atol=1)
    return [Launch("rgba_sharpen", (width, height), (32, 8), In(picture), out, width, height, keep)] * 2


@workload()
def image_bilinear(size: Size, rng: Generator) -> list[Launch]:
    n, cosine, sine = size(1024, power=2, step=16), 0.75, 0.4375
    picture = rng.integers(0, 256, (n, n, 4), np.uint8)
    y, x = np.indices((n, n), np.float32) - n / 2
    u, v = cosine * x - sine * y + (n - 1) / 2, sine * x + cosine * y + (n - 1) / 2
    expect = 0
    for row, column in [(np.floor(v) + dy, np.floor(u) + dx) for dy, dx in np.ndindex(2, 2)]:
        weight = (1 - np.abs(v - row)) * (1 - np.abs(u - column)) / 255
        index = row.clip(0, n - 1).astype(int) * n + column.clip(0, n - 1).astype(int)
        expect = expect + weight[..., None] * picture.reshape(-1, 4).take(index, axis=0)
    out = Out(np.float32, expect, atol=1 / 128)  # texture units filter with 8-bit weights
    return [Launch("image_bilinear", (n, n), (16, 16), Image(picture), out, cosine, sine)]
