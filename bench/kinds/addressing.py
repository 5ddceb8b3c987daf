"""Little arithmetic, behind structs, strides and transposed addresses."""

import numpy as np
from numpy.random import Generator

from benchmark.workload import In, InOut, Launch, Out, Size, uniform, workload


@workload()
def struct_copy(size: Size, rng: Generator) -> list[Launch]:
    groups, group = 6, 12
    n = size(144_000, step=groups * group)
    counts = rng.integers(-(1 << 31), 1 << 31, (n, 16), np.int32)
    continues = (np.arange(n) % 1000 != 0).astype(np.int32)
    carries = counts[:groups].astype(np.int64).repeat(n // groups, axis=0)
    out = Out(np.int32, np.clip(counts + carries * continues[:, None], -(1 << 31), (1 << 31) - 1))
    return [Launch("struct_copy", groups * group, group, In(counts), In(continues), out, n)] * 8


@workload()
def scattered_structs(size: Size, rng: Generator) -> list[Launch]:
    n = size(1 << 18)
    records, order = rng.integers(0, 1 << 31, (n, 41), np.int32), rng.permutation(n).astype(np.int32)
    return [Launch("scattered_structs", n, 256, In(records), In(order), Out(np.int32, records[order]))] * 2


def transpose(size: Size, rng: Generator, side: int) -> list[Launch]:
    n = size(side, power=2, step=16)
    matrix = uniform(rng, (n, n))
    return [Launch("transpose_direct", (n, n), (16, 16), In(matrix), Out(np.float32, matrix.T), n)] * 3


@workload("transpose_direct.cl")
def transpose_global(size: Size, rng: Generator) -> list[Launch]:
    return transpose(size, rng, 2000)


@workload("transpose_direct.cl")
def transpose_global_pow2(size: Size, rng: Generator) -> list[Launch]:
    return transpose(size, rng, 2048)


@workload("transpose_direct.cl", "-DBY_GROUP")
def transpose_group_pow2(size: Size, rng: Generator) -> list[Launch]:
    return transpose(size, rng, 2048)


def array_plus_scalar(size: Size, rng: Generator, kernel: str, *rank: object) -> list[Launch]:
    n = size(4 << 20)
    array, scalar = uniform(rng, n), uniform(rng, 1)
    layout = In(np.array([1, 0, 1, n], np.int64))
    return [Launch(kernel, n, None, In(array), In(scalar), Out(np.float32, array + scalar), layout, *rank)] * 6


@workload()
def strided(size: Size, rng: Generator) -> list[Launch]:
    return array_plus_scalar(size, rng, "strided")


@workload("strided.cl")
def strided_rank(size: Size, rng: Generator) -> list[Launch]:
    return array_plus_scalar(size, rng, "strided_rank", 1)


@workload("strided.cl")
def strided_struct(size: Size, rng: Generator) -> list[Launch]:
    return array_plus_scalar(size, rng, "strided_struct", np.array([1, 0], np.int32))


@workload()
def rounded_range(size: Size, rng: Generator) -> list[Launch]:
    n = size(1 << 20)
    values = uniform(rng, n)
    out = InOut(np.zeros(n, np.float32), np.append(values[:-1] + 1, 0))
    return [Launch("rounded_range", n, None, In(values), out, np.uint64(n - 1))] * 40
