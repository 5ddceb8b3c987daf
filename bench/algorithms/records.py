"""Learning, counting, sorting and looking up."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator

from benchmark.workload import In, InOut, Launch, Local, Out, Size, uniform, workload


@workload()
def backprop(size: Size, rng: Generator) -> list[Launch]:
    n, hidden = size(131_072), 16
    inputs, delta = uniform(rng, n + 1), uniform(rng, hidden + 1)
    start, before = uniform(rng, (2, n + 1, hidden + 1))
    inputs[0] = 1
    sums = (start[1:, 1:] * inputs[1:, None]).reshape(-1, 16, hidden).sum(1)
    change = 0.3 * np.outer(inputs, delta) + 0.3 * before
    change[:, 0] = 0
    weights, layer = InOut(start, start + change, tol=1e-5), In(inputs)
    previous = InOut(before, np.column_stack([before[:, 0], change[:, 1:]]), tol=1e-5)
    forward = layer, weights, Out(np.float32, sums, tol=1e-5), Local(16 * 4), Local(256 * 4), hidden
    return [
        Launch("backprop_forward", (16, n), (16, 16), *forward),
        Launch("backprop_adjust", (16, n), (16, 16), In(delta), layer, weights, previous, hidden),
    ]


@workload()
def tpacf(size: Size, rng: Generator) -> list[Launch]:
    n = size(2048, power=2)
    # Multiples of 1/256 make each product exact, so no rounding decides a bin.
    directions = rng.normal(size=(3, n))
    points = (np.round(directions / np.linalg.norm(directions, axis=0) * 256) / 256).astype(np.float32)
    edges = np.cos(np.geomspace(0.02, 2.5, 21)).astype(np.float32)
    bins = np.searchsorted(-edges, -(points.T @ points)).reshape(n // 256, -1)
    counts = Out(np.uint32, [np.bincount(group, minlength=22)[1:21] for group in bins])
    return [Launch("tpacf", n, 256, *map(In, points), In(edges), counts, n)]


@workload()
def sad(size: Size, rng: Generator) -> list[Launch]:
    width, height = size(352, step=16), 144
    frame, reference = rng.integers(0, 256, (2, height, width), np.uint8)
    padded = np.pad(reference, 8, mode="edge").astype(np.int32)
    differences = [np.abs(padded[y : y + height, x : x + width] - frame) for y, x in np.ndindex(17, 17)]
    sums = np.stack([each.reshape(height // 4, 4, -1, 4).sum((1, 3)) for each in differences], -1)
    return [Launch("sad", width * height * 4, 64, In(frame), In(reference), Out(np.uint16, sums), width, height)]


@workload()
def spmv_warp(size: Size, rng: Generator) -> list[Launch]:
    rows = size(24_576)
    starts = np.concatenate([[0], rng.integers(40, 160, rows).cumsum()]).astype(np.int32)
    values, x = uniform(rng, starts[-1]), uniform(rng, rows)
    columns = rng.integers(0, rows, starts[-1], np.int32)
    y = Out(np.float32, np.add.reduceat(values * x[columns].astype(np.float64), starts[:-1]), tol=1e-4)
    return [Launch("spmv_warp", rows * 32, 128, In(values), In(columns), In(starts), In(x), y, rows)]


@workload()
def spmv_ellpack(size: Size, rng: Generator) -> list[Launch]:
    rows, longest = size(50_000, step=1000), 64
    lengths, values, x = rng.integers(40, longest, rows, np.int32), uniform(rng, (longest, rows)), uniform(rng, rows)
    columns = rng.integers(0, rows, (longest, rows), np.int32)
    y = Out(np.float32, (values * x[columns] * (np.arange(longest)[:, None] < lengths)).sum(0), tol=1e-4)
    return [Launch("spmv_ellpack", -(-rows // 128) * 128, 128, In(values), In(columns), In(lengths), In(x), y, rows)]


@workload()
def resample(size: Size, rng: Generator) -> list[Launch]:
    n = size(10_240, power=2, step=512)
    x, weights = rng.random((2, n))
    cumulative, draws = weights.cumsum() / weights.sum(), (rng.random() + np.arange(n)) / n
    chosen = Out(np.float64, x[np.minimum(np.searchsorted(cumulative, draws), n - 1)])
    return [Launch("resample", n, 512, In(x), In(cumulative), In(draws), chosen, n)]


@workload()
def nearest(size: Size, rng: Generator) -> list[Launch]:
    records, n, dimensions, k = size(2 << 20), size(65_536), 64, 10
    places = uniform(rng, (records, 2), -90, 90)
    distances = Out(np.float32, np.hypot(places[:, 0] - 30, places[:, 1] - 60), tol=1e-5)
    # Whole numbers make the costs exact, so no rounding decides who moves.
    coordinates = rng.integers(0, 16, (dimensions, n)).astype(np.float32)
    points = np.zeros(n, np.dtype([("weight", "f4"), ("centre", "i8"), ("cost", "f4")], align=True))
    points["weight"], points["centre"], points["cost"] = 1, rng.integers(0, k, n), rng.integers(1000, 3000, n)
    saving = points["cost"] - ((coordinates - coordinates[:, :1]) ** 2).sum(0)
    gains = np.zeros((n, k + 1), np.float32)
    gains[np.arange(n), np.where(saving > 0, k, points["centre"])] = -np.abs(saving)
    results = InOut(np.zeros_like(gains), gains), InOut(np.zeros(n, np.int8), saving > 0)
    inputs = In(points.view(np.uint8)), In(coordinates)
    return [
        Launch("nearest_distances", records, None, In(places), distances, records, 30.0, 60.0),
        Launch("nearest_gain", n, 256, *inputs, *results, Local(4 * dimensions), n, dimensions, 0, k),
    ]


@workload()
def btree(size: Size, rng: Generator) -> list[Launch]:
    count, fan_outs = size(20_000, step=1000), (1, 12, 12 * 256, 12 * 256 * 256)
    nodes, first_child = [], 1
    for parents, children in pairwise(fan_outs):
        level = np.full((parents, 2, 257), np.iinfo(np.int32).max, np.int32)
        numbers = np.arange(children).reshape(parents, -1)
        level[:, 0, : numbers.shape[1]] = first_child + numbers
        level[:, 1, : numbers.shape[1]] = numbers * (fan_outs[-1] // children)
        nodes.append(level)
        first_child += children
    queries, roots = rng.integers(0, fan_outs[-1], count, np.int32), np.zeros(count, np.int64)
    leaves = [InOut(roots, 13 + queries // 256) for _ in range(2)]
    answers = Out(np.int32, sum(fan_outs[:-1]) + queries)
    return [Launch("btree", count * 256, 256, In(np.concatenate(nodes)), In(queries), *leaves, answers, 2)]


@workload()
def radix_sort(size: Size, rng: Generator) -> list[Launch]:
    keys = rng.integers(0, 1 << 32, (size(2048), 512), np.uint32)
    ordered = np.take_along_axis(keys, np.argsort(keys >> 8 & 15, 1, kind="stable"), 1)
    return [Launch("radix_sort", keys.size // 4, 128, In(keys), Out(np.uint32, ordered), 8)]
