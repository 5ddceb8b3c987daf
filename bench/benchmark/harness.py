"""What the child processes of the `applications` and `own-path` sections share: timing, checks and the report."""

import functools
import hashlib
import os
import pickle
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .cl import Device
from .probe import EXIT_STATUSES

T = TypeVar("T")
THREADS = len(os.sched_getaffinity(0))
# The workloads that use it grow with --scale, as they must to fill a GPU.
SCALE = max(1, round(float(os.environ["BENCHMARK_SCALE"])))


class Error(NamedTuple):
    """How far a result is from its reference, and how far it may be."""

    size: float
    limit: float


Errors = dict[str, Error]


def largest_error(got: ArrayLike, expect: ArrayLike) -> float:
    """The largest difference, as a share of the largest expected value."""
    exact = np.asarray(expect) + np.float64(0)
    return float(np.abs(np.asarray(got) - exact).max() / np.abs(exact).max())


def mean_error(got: ArrayLike, expect: ArrayLike) -> float:
    """The mean difference, as a share of the mean expected value."""
    exact = np.asarray(expect) + np.float64(0)
    return float(np.abs(np.asarray(got) - exact).mean() / np.abs(exact).mean())


@functools.cache
def context() -> Any:
    """Kept for good, as Intel's runtime forgets a context that only a queue holds."""
    import pyopencl

    return pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])


def new_queue() -> Any:
    import pyopencl

    return pyopencl.CommandQueue(context())


def kept_reference(make: Callable[[], T]) -> T:
    """A workload's slow reference, which must not use OpenCL. It is kept until the workload's file changes."""
    digest = hashlib.sha256(Path(sys.argv[0]).read_bytes()).hexdigest()
    path = Path(os.environ["BENCHMARK_REFERENCES"], f"{digest}-{SCALE}")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_bytes(pickle.dumps(make()))
        draft.rename(path)
    return pickle.loads(path.read_bytes())


def fail(status: str, detail: str) -> NoReturn:
    print(f"\n{detail}", flush=True)
    sys.exit(next(code for code, meaning in EXIT_STATUSES.items() if meaning == status))


def require(errors: Errors) -> None:
    # Written so that NaN is bad.
    if bad := [
        f"{name} is off by {size:.3g}, not {limit:g}" for name, (size, limit) in errors.items() if not size <= limit
    ]:
        fail("wrong", "; ".join(bad))


def report(**values: float) -> None:
    """Applications take the first device that they find, so the values count only if that is the one to measure."""
    device, wanted = Device("any"), os.environ["BENCHMARK_DEVICE"]
    if device.describe() != wanted:
        fail("error", f"the first device is {device.describe()}, not {wanted}")
    if pyopencl := sys.modules.get("pyopencl"):  # It brings its own ICD loader.
        name = pyopencl.get_platforms()[0].name.strip()
        if not wanted.startswith(name):
            fail("error", f"PyOpenCL's first platform is {name}, not that of {wanted}")
    print("".join(f"\nprobe: {name} {value}" for name, value in (values | {"done": 1}).items()), flush=True)


def timed(call: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def measure(call: Callable[[], T], check: Callable[[T], Errors], repeats: int, setup_s: float = 0.0) -> None:
    """Time the first call, with any set-up before it, and the fastest later one. Check the first and the last."""
    first_s, result = timed(call)
    require(check(result))
    later = []
    for _ in range(repeats):
        seconds, result = timed(call)
        later.append(seconds)
    require(check(result))
    report(first_s=setup_s + first_s, steady_ms=min(later) * 1e3)


def compare(opencl: Callable[[], Any], own: Callable[[], Any], check: Callable[[Any, Any], Errors]) -> None:
    """Time two paths in four turns of four calls each, and check their results against each other after each turn."""
    times: dict[str, list[float]] = {"opencl_ms": [], "own_ms": []}
    for _ in range(4):
        results = []
        for samples, path in zip(times.values(), (opencl, own), strict=True):
            for _ in range(4):
                seconds, result = timed(path)
                samples.append(seconds * 1e3)
            results.append(result)
            time.sleep(0.05)  # Lets this path's threads fall asleep.
        require(check(*results))
    report(**{name: min(samples) for name, samples in times.items()})
