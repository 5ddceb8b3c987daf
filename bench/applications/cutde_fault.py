"""cutde: displacements and strains around triangular dislocations in a half-space, against its C++ back end."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from types import ModuleType
from typing import Any

import numpy as np

from benchmark.harness import Error, Errors, kept_reference, largest_error, measure
from benchmark.workload import Array

POISSON_RATIO, CHECKED_POINTS = 0.25, 20

rng = np.random.default_rng(0)
POINTS = rng.uniform(-5, 5, (600, 3))
POINTS[:, 2] = -np.abs(POINTS[:, 2]) / 10
TRIANGLES = rng.uniform(-3, 3, (100, 1, 3)) + rng.uniform(-0.5, 0.5, (100, 3, 3)) - [0, 0, 5]
SLIPS = rng.normal(size=(100, 3))


def load(back_end: str) -> ModuleType:
    """cutde chooses its back end once for a process, when it is imported."""
    os.environ["CUTDE_USE_BACKEND"] = back_end
    import cutde.halfspace

    return cutde.halfspace


def solve(halfspace: ModuleType, points: Array) -> dict[str, Array]:
    return {
        "displacement": halfspace.disp_matrix(points, TRIANGLES, POISSON_RATIO),
        "strain": halfspace.strain_free(points, TRIANGLES, SLIPS, POISSON_RATIO),
    }


def solve_in_cpp() -> dict[str, Array]:
    return solve(load("cpp"), POINTS[:CHECKED_POINTS])


def make_reference() -> dict[str, Array]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        return child.submit(solve_in_cpp).result()


def mend_source() -> None:
    """cutde's OpenCL C uses C++'s `auto`, and lacks a semicolon after its barriers."""
    os.environ["PYOPENCL_BUILD_OPTIONS"] = "-Dauto=__auto_type"
    import pyopencl

    create, barrier = pyopencl.Program.__init__, "barrier(CLK_LOCAL_MEM_FENCE)"

    def create_mended(program: Any, context: Any, source: str) -> None:
        create(program, context, source.replace(barrier, f"{barrier};"))

    pyopencl.Program.__init__ = create_mended


def main() -> None:
    expected = kept_reference(make_reference)
    mend_source()
    halfspace = load("opencl")

    def check(got: dict[str, Array]) -> Errors:
        return {name: Error(largest_error(got[name][:CHECKED_POINTS], expected[name]), 1e-7) for name in expected}

    measure(lambda: solve(halfspace, POINTS), check, repeats=3)


if __name__ == "__main__":
    main()
