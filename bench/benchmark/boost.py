"""The `boost` section: Boost.Compute's algorithms. The cases are in boost.cpp."""

import os
import shlex
import subprocess
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from . import clients, probe
from .platforms import Platform
from .results import Row, SetupError


def measure(program: str, case: str, platform: Platform, env: dict[str, str], timeout: float) -> float:
    if library := platform.own_cxx_library():
        env = {"LD_PRELOAD": str(library)} | env
    return probe.collect([program, platform.device_type, case], env, timeout)["best_ms"]


def run(platforms: list[Platform], options: Namespace, rounds: int, scratch: Path) -> Iterator[Row]:
    program, source = str(scratch / "boost"), str(Path(__file__).with_suffix(".cpp"))
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    try:
        subprocess.run([*compiler, "-std=c++17", "-O2", "-o", program, source, "-l:libOpenCL.so.1"], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SetupError(f"the boost section needs a C++ compiler, libboost-dev and opencl-headers: {error}") from None
    cases = subprocess.run([program], check=True, capture_output=True, text=True).stdout.split()
    rows: dict[str, tuple[str, clients.Measure]] = {
        f"boost_{case}": ("ms", partial(measure, program, case)) for case in cases
    }
    return clients.run(platforms, options, rounds, scratch, rows)
