"""The vocabulary in which a suite describes its workloads, and the check of their results."""

import inspect
import math
import runpy
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .results import Failure, SetupError

Array = NDArray[Any]
Shape = int | tuple[int, ...]


class Memory:
    """Device memory that holds `data` when a run starts."""

    def __init__(self, data: ArrayLike) -> None:
        self.data = np.ascontiguousarray(data)


class In(Memory):
    """A buffer that kernels only read."""


class Image(Memory):
    """A read-only RGBA image2d_t of shape (height, width, 4): uint8 (normalised) or float32."""


class Pipe(Memory):
    """A pipe, which each run has to leave empty."""

    def __init__(self, packet_bytes: int, packets: int) -> None:
        super().__init__([])
        self.packet_bytes, self.packets = packet_bytes, packets


class Temp(Memory):
    """A buffer that kernels change and that is not checked. Restored before every run."""


class InOut(Temp):
    """A buffer that is restored before every run and must equal `expect` after it.

    An element may differ by `atol + tol * (|expect| + mean |expect|)`, and a fraction
    `outliers` of them by more: for results that hang on the rounding of a comparison.
    """

    def __init__(
        self, data: ArrayLike, expect: ArrayLike, tol: float = 0.0, atol: float = 0.0, outliers: float = 0.0
    ) -> None:
        super().__init__(data)
        self.expect = np.asarray(expect).astype(self.data.dtype, order="C", copy=False)
        self.tol, self.atol, self.outliers = tol, atol, outliers

    def check(self, got: Array) -> None:
        got, want = got.ravel(), self.expect.ravel()
        if self.tol or self.atol:
            if want.dtype.kind in "iu":
                got, want = got.astype(np.int64), want.astype(np.int64)
            allowed = np.abs(want)
            allowed = self.atol + self.tol * (allowed + allowed.mean())
            bad = ~(np.abs(got - want) <= allowed)  # written so that NaN is bad
        else:
            bad = got != want
        count = np.count_nonzero(bad)
        if count > self.outliers * want.size:
            at = bad.argmax()
            raise Failure("wrong", f"{count} of {want.size} differ; [{at}] is {got[at]}, not {want[at]}")


class Out(InOut):
    """A result buffer. Starts as all-ones bytes (NaN, -1), so that skipped work shows."""

    def __init__(self, dtype: DTypeLike, expect: ArrayLike, **tolerance: float) -> None:
        poison = np.full(np.size(expect) * np.dtype(dtype).itemsize, 0xFF, np.uint8)
        super().__init__(poison.view(dtype), expect, **tolerance)


@dataclass
class Local:
    """A __local pointer argument."""

    nbytes: int


class Launch:
    """One clEnqueueNDRangeKernel. `local_size` None leaves the choice to the driver.

    Arguments are `Memory`, `Local`, int (passed as int), float (as float) or numpy values.
    """

    def __init__(self, kernel: str, global_size: Shape, local_size: Shape | None, *args: object) -> None:
        self.kernel, self.args = kernel, args
        self.global_size = np.atleast_1d(global_size).tolist()
        self.local_size = np.atleast_1d(local_size).tolist() if local_size else None


@dataclass
class Size:
    """Applies --scale to a problem size."""

    scale: float

    def __call__(self, base: int, power: int = 1, step: int = 256) -> int:
        """For work that grows as size ** power; the result is a multiple of `step`."""
        return max(1, round(base * self.scale ** (1 / power) / step)) * step

    def pow2(self, base: int) -> int:
        return max(1024, 1 << round(math.log2(base * self.scale)))


Description = Callable[[Size, np.random.Generator], list[Launch]]


@dataclass
class Workload:
    name: str
    source: Path
    options: str
    describe: Description

    def launches(self, scale: float) -> list[Launch]:
        launches = self.describe(Size(scale), np.random.default_rng(zlib.crc32(self.name.encode())))
        if not any(isinstance(arg, InOut) for launch in launches for arg in launch.args):
            raise SetupError(f"workload {self.name} checks no result")
        return launches


def workload(source: str | None = None, options: str = "") -> Callable[[Description], Workload]:
    """Declare `function(size, rng) -> [Launch]` a workload; its source is NAME.cl unless given."""

    def declare(function: Description) -> Workload:
        name = function.__name__
        return Workload(name, Path(inspect.getfile(function)).parent / (source or f"{name}.cl"), options, function)

    return declare


def uniform(rng: np.random.Generator, shape: Shape, low: float = -1.0, high: float = 1.0) -> Array:
    """Random float32 values."""
    return rng.random(shape, np.float32) * np.float32(high - low) + np.float32(low)


def load_suite(folder: Path) -> list[Workload]:
    modules = [runpy.run_path(str(path)) for path in sorted(folder.glob("*.py"))]
    values = [value for module in modules for value in [*module.values(), *module.get("WORKLOADS", [])]]
    found = [value for value in values if isinstance(value, Workload)]
    if not found:
        raise SetupError(f"no workloads in {folder}")
    return found
