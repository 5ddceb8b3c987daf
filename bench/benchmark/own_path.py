"""The `own-path` section: an application's OpenCL path on the first driver, against its own code for CPUs."""

import importlib.util
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from . import applications, packages, probe
from .platforms import Platform
from .results import Failure, Row, SetupError

# Each row's module in own_path/, and its arguments.
ROWS = {
    "clblast_openblas": ["sgemm"],
    "vkfft_scipy": ["fft"],
    "pyfai_cython": ["integration"],
    "lightgbm_learner": ["boosting"],
    "openmm_platform": ["dynamics"],
    **{f"opencv_{name}": ["filters", name] for name in ("gaussian_blur", "resize", "warp_affine", "canny")},
}
# The idle threads of the own path must sleep while the OpenCL path runs.
NO_SPINNING = {"OMP_WAIT_POLICY": "passive", "OPENBLAS_THREAD_TIMEOUT": "4"}


def interpreter(module: str) -> str:
    """OpenCV is the system's, and the rest are pinned."""
    if module != "filters":
        packages.install()
        return str(packages.PYTHON)
    if not importlib.util.find_spec("cv2"):
        raise SetupError(f"the opencv rows need {sys.executable} to find cv2, as from Debian's python3-opencv")
    return sys.executable


def run(platforms: list[Platform], options: Namespace, rounds: int, scratch: Path) -> Iterator[Row]:
    driver, own = platforms[0], Platform("own-path", scratch, "cpu", scratch)
    interpreters = {name: interpreter(ROWS[name][0]) for name in filter(options.only.search, ROWS)}
    env = applications.environment(driver, driver.describe(options.timeout), len(os.sched_getaffinity(0))) | NO_SPINNING
    for name in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":  # OpenBLAS has to pick its best kernels.
        env.pop(name, None)
    for name, python in interpreters.items():
        module, *arguments = ROWS[name]
        command = [python, "-m", f"own_path.{module}", *arguments]
        row = Row(name, "ms", [driver, own])
        try:
            for _ in range(rounds):
                values = probe.collect(command, env, options.run_timeout, folder=env["HOME"])
                row.first.samples.append(values["opencl_ms"])
                row.results[own.name].samples.append(values["own_ms"])
        except Failure as failure:
            for result in row.results.values():
                result.fail(failure)
        yield row
