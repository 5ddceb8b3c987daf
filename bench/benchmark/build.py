"""The `build` section: from source text to the first finished launch, with the disk cache empty and filled."""

import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from . import large_program, probe
from .platforms import ROOT, Platform
from .results import Failure, Row, interleave
from .workload import Out, uniform

N = 32

TINY = """
kernel void add(global const float *a, global const float *b, global float *c, int n)
{
    int i = get_global_id(1) * n + get_global_id(0);
    c[i] = a[i] + b[i];
}
"""

Values = dict[str, float]
Quantity = Callable[[Values, Values], float]

# Each program's rows: name -> (unit, its value from the reports of the cold and the warm process).
ROWS: dict[str, dict[str, tuple[str, Quantity]]] = {
    "tiny": {
        "start_to_context": ("ms", lambda cold, warm: warm["context_ms"] - warm["started_ms"]),
        "start_to_result_warm": ("ms", lambda cold, warm: warm["finished_ms"] - warm["started_ms"]),
        "build_tiny_cold": ("ms", lambda cold, warm: cold["build_ms"]),
        "build_tiny_warm": ("ms", lambda cold, warm: warm["build_ms"]),
        "rss_tiny_warm": ("MiB", lambda cold, warm: warm["rss_mib"]),
    },
    "gemm": {
        "build_gemm_cold": ("ms", lambda cold, warm: cold["build_ms"]),
        "build_gemm_warm": ("ms", lambda cold, warm: warm["build_ms"]),
    },
    "large": {
        "build_large_cold": ("ms", lambda cold, warm: cold["build_ms"]),
        "build_large_warm": ("ms", lambda cold, warm: warm["build_ms"]),
        "rss_large_cold": ("MiB", lambda cold, warm: cold["rss_mib"]),
    },
}


Matrix = NDArray[np.float64]
# From the two inputs: a program's files, the name of its kernel, and that kernel's result.
Maker = Callable[[Matrix, Matrix], tuple[dict[str, str], str, Matrix]]

PROGRAMS: dict[str, Maker] = {
    "tiny": lambda a, b: ({"main.cl": TINY}, "add", a + b),
    "gemm": lambda a, b: ({"main.cl": (ROOT / "kernels/gemm_tiled.cl").read_text()}, "gemm_tiled", a @ b),
    "large": large_program.generate,
}


class Program:
    """A program, written to a folder together with its input."""

    def __init__(self, make: Maker, scratch: Path, tolerance: float = 1e-4) -> None:
        self.scratch, folder = scratch, Path(tempfile.mkdtemp(dir=scratch))
        a, b = uniform(np.random.default_rng(0), (2, N, N)).astype(np.float64)
        files, kernel, expect = make(a, b)
        options = f"-I {folder}" if len(files) > 1 else ""
        for file, text in files.items():
            (folder / file).write_text(text)
        self.result = Out(np.float32, expect, tol=tolerance)
        np.concatenate([a.ravel(), b.ravel(), self.result.data], dtype=np.float32).tofile(folder / "input")
        self.output = folder / "output"
        self.args = "build", folder / "main.cl", options, kernel, N, folder / "input", self.output

    def run(self, platform: Platform, env: dict[str, str], timeout: float) -> Values:
        values = probe.run(self.scratch, platform, env, timeout, *self.args)
        self.result.check(np.fromfile(self.output, np.float32))
        return values


def run(platforms: list[Platform], options: Namespace, rounds: int, scratch: Path) -> Iterator[Row]:
    for name, quantities in ROWS.items():
        rows = {
            Row(title, unit, platforms): value
            for title, (unit, value) in quantities.items()
            if options.only.search(title)
        }
        if rows:
            measure(Program(PROGRAMS[name], scratch), rows, platforms, rounds, options.timeout)
            yield from rows


def measure(
    program: Program, rows: dict[Row, Quantity], platforms: list[Platform], rounds: int, timeout: float
) -> None:
    for platform in interleave(platforms, rounds):
        results = {value: row.results[platform.name] for row, value in rows.items()}
        if not all(result.ok for result in results.values()):
            continue
        env = platform.fresh_environment()
        try:
            cold = program.run(platform, env, timeout)
            warm = program.run(platform, env, timeout)
        except Failure as failure:
            for result in results.values():
                result.fail(failure)
        else:
            for value, result in results.items():
                result.samples.append(value(cold, warm))
