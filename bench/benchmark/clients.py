"""The `clients`, `pygpu` and `sycl` sections: real libraries and programs, unmodified."""

import os
import runpy
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from .platforms import ROOT, Child, Platform
from .results import Failure, Row, interleave

# Clients build big programs, so they get this many times the usual limit.
PATIENCE = 10
Measure = Callable[[Platform, dict[str, str], float], float]


def output_of(command: list[str], env: dict[str, str], timeout: float) -> list[str]:
    try:
        child = Child(command, env)
    except OSError as error:
        raise Failure("error", str(error)) from None
    try:
        if child.process.wait(timeout):
            raise child.crash()
    except subprocess.TimeoutExpired:
        raise Failure("hung", f"no end in {timeout:g} s") from None
    finally:
        child.kill()
    return child.output().splitlines()


def library(use: str, platform: Platform, env: dict[str, str], timeout: float) -> float:
    env = env | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])}
    return float(output_of([sys.executable, "-B", "-m", "benchmark.libraries", use, platform.device_type], env, timeout)[-1])


def hashcat(mode: int, platform: Platform, env: dict[str, str], timeout: float) -> float:
    """Milliseconds for 100 million hashes. It tests each kernel before it times it."""
    kind = "1" if platform.device_type == "cpu" else "2"
    command = ["hashcat", "--benchmark", "--machine-readable", "--hwmon-disable", "-m", str(mode), "-D", kind]
    lines = output_of(command, env, timeout)
    speeds = [float(line.split(":")[-1]) for line in lines if line.startswith(f"1:{mode}:")]
    if not speeds or not speeds[0]:
        raise Failure("error", " ".join(lines)[-400:])
    return 1e11 / speeds[0]


def pygpu(platform: Platform, _: dict[str, str], timeout: float) -> float:
    start = time.perf_counter()
    output_of([sys.executable, str(ROOT.parent / "tests/clients/run-pygpu")], platform.fresh_environment(), timeout)
    return time.perf_counter() - start


def last_number(command: list[str], more: dict[str, str], _: Platform, env: dict[str, str], timeout: float) -> float:
    return float(output_of(command, env | more, timeout)[-1])


def run_sycl(platforms: list[Platform], options: Namespace, rounds: int, folder: Path) -> Iterator[Row]:
    toolchain = runpy.run_path(str(ROOT.parent / "tests/clients/sycl/toolchain.py"))
    toolchain["install"]()
    # With a module for each kernel, a driver that lacks one instruction loses only one row.
    commands = toolchain["programs"](folder, "sycl_", "-fsycl-device-code-split=per_kernel")
    commands |= toolchain["array_operations"]("dpnp_")
    rows: dict[str, tuple[str, Measure]] = {
        name: ("ms", partial(last_number, command, toolchain["ENVIRONMENT"])) for name, command in commands.items()
    }
    return run(platforms, options, rounds, folder, rows)


KERNELS: dict[str, tuple[str, Measure]] = {
    "clblast_sgemm": ("ms", partial(library, "sgemm")),
    "clblast_sgemv": ("ms", partial(library, "sgemv")),
    "clfft": ("ms", partial(library, "fft")),
    "hashcat_md5": ("ms", partial(hashcat, 0)),
    "hashcat_sha256": ("ms", partial(hashcat, 1400)),
}
COLD_SUITE: dict[str, tuple[str, Measure]] = {"pygpu_quick_cold": ("s", pygpu)}


def run(
    platforms: list[Platform], options: Namespace, rounds: int, _: Path, rows: dict[str, tuple[str, Measure]]
) -> Iterator[Row]:
    environments = {platform: platform.fresh_environment() for platform in platforms}
    for name in filter(options.only.search, rows):
        unit, measure = rows[name]
        row = Row(name, unit, platforms)
        for platform in interleave(platforms, rounds):
            result = row.results[platform.name]
            if result.ok:
                try:
                    result.samples.append(measure(platform, environments[platform], PATIENCE * options.timeout))
                except Failure as failure:
                    result.fail(failure)
        yield row
