"""Compiles and runs probe.c, the host program of the `build` and `latency` sections, and reads reports like its own."""

import functools
import os
import re
import shlex
import subprocess
import time
from pathlib import Path

from .platforms import Child, Platform
from .results import Failure, SetupError

EXIT_STATUSES = {70: "error", 71: "wrong"}


@functools.cache
def executable(scratch: Path) -> str:
    path = str(scratch / "probe")
    source = str(Path(__file__).with_suffix(".c"))
    command = [*shlex.split(os.environ.get("CC", "cc")), "-O2", "-o", path, source, "-l:libOpenCL.so.1", "-ldl"]
    try:
        subprocess.run(command, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SetupError(f"the build and latency sections need a C compiler and libOpenCL.so.1: {error}") from None
    return path


def run(scratch: Path, platform: Platform, env: dict[str, str], timeout: float, *args: object) -> dict[str, float]:
    """Run the probe in a new process and return the values it reports, by name."""
    return collect([executable(scratch), platform.device_type, *map(str, args)], env, timeout)


def collect(command: list[str], env: dict[str, str], timeout: float, folder: str | None = None) -> dict[str, float]:
    """Run a program that prints `probe: NAME VALUE` lines, `done` being the last, and return those values."""
    started_ms = time.clock_gettime(time.CLOCK_MONOTONIC) * 1e3
    child = Child(command, env, folder=folder)
    try:
        code = child.process.wait(timeout)
    except subprocess.TimeoutExpired:
        raise Failure("hung", f"not finished in {timeout:g} s") from None
    finally:
        child.kill()
    if code in EXIT_STATUSES:
        raise Failure(EXIT_STATUSES[code], child.output()[-800:].strip())
    values = {name: float(value) for name, value in re.findall(r"^probe: (\w+) (\S+)$", child.output(), re.MULTILINE)}
    if code or "done" not in values:
        raise child.crash()
    return values | {"started_ms": started_ms}
