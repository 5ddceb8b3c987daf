"""The `growth` section: the CPU time of a cold build, as one kernel gets ten and a hundred times as much of something."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .build import N, Program
from .platforms import Platform
from .results import Failure, Row, interleave

COUNTS = (30, 300, 3000)
GROUP = 16

Words = NDArray[np.uint32]

FRAME = """
kernel void grow(global const uint *a, global const uint *b, global float *c, int n)
{
    local uint tile[256];
    uint i = get_global_id(1) * n + get_global_id(0), l = get_local_id(1) * 16 + get_local_id(0), x = a[i];
%s
    c[i] = x >> 8;
}
"""


@dataclass
class Construct:
    """Step `k` of a kernel, and what it makes of every work-item's `x`."""

    source: Callable[[int], str]
    model: Callable[[Words, int], Words]


def loop(x: Words, k: int) -> Words:
    trips = x >> 29
    for j in range(7):
        x = np.where(j < trips, x * np.uint32(2 * k + 3) + np.uint32(j), x)
    return x + np.uint32(0x9E3779B9)


def exchange(x: Words, k: int) -> Words:
    groups = x.reshape(N // GROUP, GROUP, N // GROUP, GROUP).swapaxes(1, 2)
    others = np.roll(groups.reshape(-1, GROUP * GROUP), -(k + 1), axis=1)
    return x * np.uint32(3) + (others.reshape(groups.shape).swapaxes(1, 2).reshape(N, N) >> 1)


CONSTRUCTS = {
    "loops": Construct(
        lambda k: f"for (uint j = 0, trips = x >> 29; j < trips; j++) x = x * {2 * k + 3}u + j; x += 0x9E3779B9u;",
        loop,
    ),
    "barriers": Construct(
        lambda k: (
            "tile[l] = x; barrier(CLK_LOCAL_MEM_FENCE);"
            f" x = x * 3 + (tile[(l + {k + 1}) % 256] >> 1); barrier(CLK_LOCAL_MEM_FENCE);"
        ),
        exchange,
    ),
    "arrays": Construct(
        lambda k: f"uint t{k}[8]; for (uint j = 0; j < 8; j++) t{k}[j] = x * 5 + j * {k + 1}; x = t{k}[x >> 29];",
        lambda x, k: x * np.uint32(5) + (x >> 29) * np.uint32(k + 1),
    ),
}


def program(construct: Construct, count: int, scratch: Path) -> Program:
    def make(a: NDArray[np.float64], b: NDArray[np.float64]) -> tuple[dict[str, str], str, NDArray[np.float64]]:
        x = a.astype(np.float32).view(np.uint32)
        for k in range(count):
            x = construct.model(x, k)
        return {"main.cl": FRAME % "\n".join(map(construct.source, range(count)))}, "grow", (x >> 8).astype(np.float64)

    return Program(make, scratch, tolerance=0)


def run(platforms: list[Platform], options: Namespace, rounds: int, scratch: Path) -> Iterator[Row]:
    for name, construct in CONSTRUCTS.items():
        for count in COUNTS:
            row = Row(f"build_{count}_{name}", "ms", platforms)
            if not options.only.search(row.name):
                continue
            built = program(construct, count, scratch)
            for platform in interleave(platforms, rounds):
                result = row.results[platform.name]
                try:
                    if result.ok:
                        values = built.run(platform, platform.fresh_environment(), options.timeout)
                        result.samples.append(values["build_cpu_ms"])
                except Failure as failure:
                    result.fail(failure)
            yield row
