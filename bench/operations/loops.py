"""Loops that repeat one operation, so that nothing else hides its cost."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmark.workload import Array, Image, In, Launch, Out, Size, Workload

ITEMS, TURNS, STEP, DISTINCT, SIDE = 1 << 16, 256, 2.0**-9, 256, 64
Formula = Callable[[Array, Array], Array]


def smoothstep(x: Array, y: Array) -> Array:
    t = np.clip((y - 1 - x / 2) / (y - x / 2), 0, 1)
    return t * t * (3 - 2 * t)


def of_x(function: Callable[[Array], Array]) -> Formula:
    return lambda x, _: function(x)


# x runs from 0.25 to 1, and y is a little above 1. No expression has a space, which an option could not hold.
OF_BOTH_TYPES: dict[str, tuple[str, Formula]] = {
    **{
        name: (f"{name}(x)", of_x(getattr(np, name)))
        for name in ("sqrt", "cbrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan")
    },
    **{name: (f"{name}(x)", of_x(getattr(np, name))) for name in ("sinh", "cosh", "tanh")},
    **{name: (f"{name}(x)", of_x(getattr(np, "arc" + name[1:]))) for name in ("asin", "acos", "atan")},
    "erf": ("erf(x)", of_x(np.vectorize(math.erf))),
    "rsqrt": ("rsqrt(x)", lambda x, _: x**-0.5),
    "atan2": ("atan2(x,y)", np.arctan2),
    "hypot": ("hypot(x,y)", np.hypot),
    "pow": ("pow(x,y)", np.power),
    "fmod": ("fmod(y,x)", lambda x, y: np.fmod(y, x)),
    "division": ("y/x", lambda x, y: y / x),
    "division_by_constant": ("x/7", lambda x, _: x / 7),
    "across_statements": ("across_statements(x,y)", lambda x, y: (x * y + y) ** 2 + x),
}
OF_FLOATS: dict[str, tuple[str, Formula]] = {
    "smoothstep": ("smoothstep(x/2,y,y-1)", smoothstep),
    "through_uchar": ("(float)(uchar)(x*128)", lambda x, _: np.floor(x * 128)),
    "saturated_uchar": ("(float)convert_uchar_sat(x*512)", lambda x, _: np.minimum(np.floor(x * 512), 255)),
}


def loop(formula: Formula, real: Any, size: Size, rng: Generator) -> list[Launch]:
    starts, copies = rng.integers(1 << 10, 1 << 11, DISTINCT) / 4096, size(ITEMS) // DISTINCT
    sums = formula(starts[:, None] + STEP * np.arange(TURNS), starts[:, None] + 1).sum(axis=1)
    out = Out(real, np.tile(sums, copies), tol=2e-5 if real is np.float32 else 1e-13)
    return [Launch("loop", size(ITEMS), 256, In(np.tile(starts, copies).astype(real)), out, TURNS, real(STEP))]


def filtering(channel: Any, size: Size, rng: Generator) -> list[Launch]:
    picture = rng.integers(0, 256, (SIDE, SIDE, 4)).astype(channel)
    colours = picture / (255 if channel is np.uint8 else 1)
    across = 0.75 * colours + 0.25 * colours[:, np.minimum(np.arange(SIDE) + 1, SIDE - 1)]
    rows = np.minimum(np.arange(SIDE)[:, None] + np.arange(TURNS) / 4, SIDE - 1)
    weights = np.maximum(1 - np.abs(rows[..., None] - np.arange(SIDE)), 0).sum(axis=1)
    items = size(ITEMS, step=SIDE * SIDE)
    sums = np.resize(np.einsum("yr,rxc->yxc", weights, across), 4 * items)
    return [Launch("filter", items, 256, Image(picture), Out(np.float32, sums, tol=1e-4), TURNS, SIDE)]


def loops(name: str, real: Any, operations: dict[str, tuple[str, Formula]]) -> list[Workload]:
    source = Path(__file__).with_name("loop.cl")
    return [
        Workload(f"{name}_{operation}", source, f"-DT={name} -DOPERATION={text}", partial(loop, formula, real))
        for operation, (text, formula) in operations.items()
    ]


WORKLOADS = [
    *loops("float", np.float32, OF_BOTH_TYPES | OF_FLOATS),
    *loops("double", np.float64, OF_BOTH_TYPES),
    *(
        Workload(f"filter_{name}", Path(__file__).with_name("filter.cl"), "", partial(filtering, channel))
        for name, channel in [("rgba8", np.uint8), ("float", np.float32)]
    ),
]
