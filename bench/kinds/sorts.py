"""Small sorts within a work-item or a group."""

import numpy as np
from numpy.random import Generator

from benchmark.workload import In, Launch, Out, Size, uniform, workload


def sorting_network(size: Size, rng: Generator) -> list[Launch]:
    n, items = size(1 << 16), np.arange(8)
    values = uniform(rng, (n // 8, 8, 4))
    state = values.transpose(2, 1, 0).copy()  # component, work-item, group
    for number in range(64):
        distance = 1 << number % 3
        theirs = state[::-1, items ^ distance]
        keeps_low = (items & distance != 0) == number % 2
        state = np.where(keeps_low[:, None], np.minimum(state, theirs), np.maximum(state, theirs))
        for low, high in (0, 1), (2, 3), (0, 2), (1, 3):
            state[low], state[high] = np.minimum(state[low], state[high]), np.maximum(state[low], state[high])
    return [Launch("float4_sort", n, 8, In(values), Out(np.float32, state.transpose(2, 1, 0)))]


@workload("float4_sort.cl", "-DSHUFFLES")
def float4_sort_shuffle(size: Size, rng: Generator) -> list[Launch]:
    return sorting_network(size, rng)


@workload("float4_sort.cl")
def float4_sort_min_max(size: Size, rng: Generator) -> list[Launch]:
    return sorting_network(size, rng)


@workload()
def bubble_sort(size: Size, rng: Generator) -> list[Launch]:
    n = size(1 << 17)
    values = uniform(rng, (n, 32))
    return [Launch("bubble_sort", n, 64, In(values), Out(np.float32, np.sort(values)))]
