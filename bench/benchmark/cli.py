"""The command line."""

import argparse
import re
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from . import applications, boost, build, clients, growth, kernels, latency, own_path, report
from .platforms import ROOT, Platform
from .results import Row, SetupError

# Each section's rounds, and its rounds with --quick.
SECTIONS = {"kernels": (10, 3), "algorithms": (10, 3), "build": (5, 2), "latency": (5, 2)}
# `all` leaves these out: they seek out weak spots, take minutes, need other programs, or need a GPU to mean much.
EXTRA_SECTIONS = {
    "kinds": (10, 3),
    "operations": (5, 2),
    "opencl2": (10, 3),
    "applications": (1, 1),
    "own-path": (1, 1),
    "boost": (3, 1),
    "growth": (3, 1),
    "clients": (3, 1),
    "pygpu": (1, 1),
    "sycl": (3, 1),
    "transfers": (3, 1),
}
# The default limits in seconds: for one step, and for a whole run of an application.
STEP_TIMEOUT, RUN_TIMEOUT = 60.0, 75.0


def icd(text: str) -> tuple[str, Path]:
    name, _, path = text.partition("=")
    if not re.fullmatch(r"\w[\w.-]*", name) or not path:
        raise argparse.ArgumentTypeError(f"expected NAME=PATH, got {text!r}")
    if not Path(path).exists():
        raise argparse.ArgumentTypeError(f"{path} does not exist")
    return name, Path(path).absolute()


def setting(text: str) -> tuple[str, str, str]:
    found = re.fullmatch(r"([^:]+):(\w+)=(.*)", text)
    if not found:
        raise argparse.ArgumentTypeError(f"expected NAME:VARIABLE=VALUE, got {text!r}")
    return found[1], found[2], found[3]


def sections(text: str) -> list[str]:
    names = list(SECTIONS) if text == "all" else text.split(",")
    if not set(names) <= set(SECTIONS | EXTRA_SECTIONS):
        raise argparse.ArgumentTypeError(f"choose from {', '.join(SECTIONS | EXTRA_SECTIONS)}, or all")
    return names


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not kind(text) > 0:
            raise argparse.ArgumentTypeError("must be greater than 0")
        return kind(text)

    return number


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="benchmark", description="Measure OpenCL drivers side by side.")
    add = parser.add_argument
    add(
        "--icd",
        type=icd,
        action="append",
        required=True,
        metavar="NAME=PATH",
        help="a vendors folder, .icd file or driver library; the first is compared with the best of the rest",
    )
    add(
        "--set",
        type=setting,
        action="append",
        default=[],
        metavar="NAME:VARIABLE=VALUE",
        help="an environment variable for one of the drivers alone",
    )
    add(
        "--section",
        type=sections,
        default=["kernels"],
        metavar="LIST",
        help=f"comma-separated: {', '.join(SECTIONS | EXTRA_SECTIONS)}; or all for the first four (default kernels)",
    )
    add("--only", type=pattern, default="", metavar="REGEX", help="only the rows whose name matches")
    add("--suite", type=Path, default=ROOT / "kernels", metavar="DIR", help="workloads of the kernels section")
    add("--device-type", choices=["cpu", "gpu"], default="cpu")
    add("--cuda", action="store_true", help="in the transfers section, measure CUDA's own copies as one more peer")
    add("--scale", type=positive(float), default=1.0, help="multiply the work of each kernel workload, and of some applications")
    add("--inputs", type=Path, metavar="DIR", help="make all inputs and references first, on all cores, and keep them")
    add("--quick", action="store_true", help="fewer rounds of the same workloads")
    add("--rounds", type=positive(int), help="timed rounds, instead of each section's default")
    add(
        "--timeout",
        type=positive(float),
        metavar="SECONDS",
        help=f"a step that takes longer counts as a hang (default {STEP_TIMEOUT:g}; {RUN_TIMEOUT:g} for an application)",
    )
    add("--json", type=Path, metavar="FILE", help="also write every sample to FILE")
    add("--chart", type=Path, metavar="FILE", help="also draw the ratios in FILE, as SVG")
    return parser


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    options.timeout, options.run_timeout = options.timeout or STEP_TIMEOUT, options.timeout or RUN_TIMEOUT
    names = [name for name, _ in options.icd]
    if len(set(names)) != len(names):
        parser.error("each --icd needs its own name")
    if not {name for name, _, _ in options.set} <= set(names):
        parser.error("--set needs the name of an --icd")
    for output in filter(None, [options.json, options.chart]):
        if not output.parent.is_dir():
            parser.error(f"{output.parent} is not a folder")
    try:
        with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
            return measure(options, Path(scratch))
    except SetupError as error:
        parser.exit(2, f"benchmark: {error}\n")
    except KeyboardInterrupt:
        return 130


def measure(options: argparse.Namespace, scratch: Path) -> int:
    platforms = [Platform(name, path, options.device_type, scratch) for name, path in options.icd]
    for platform in platforms:
        platform.variables = {variable: value for name, variable, value in options.set if name == platform.name}
    table = report.Report({p.name: p.describe(options.timeout) for p in platforms}, options)
    baselines = [Platform("cuda-api", scratch, "cuda", scratch)] if options.cuda else []
    runners: dict[str, Callable[..., Iterator[Row]]] = {
        "kernels": partial(kernels.run, suite=options.suite),
        "algorithms": partial(kernels.run, suite=ROOT / "algorithms"),
        "kinds": partial(kernels.run, suite=ROOT / "kinds"),
        "operations": partial(kernels.run, suite=ROOT / "operations"),
        "opencl2": partial(kernels.run, suite=ROOT / "opencl2"),
        "applications": applications.run,
        "own-path": own_path.run,
        "boost": boost.run,
        "build": build.run,
        "growth": growth.run,
        "latency": latency.run,
        "transfers": partial(latency.run, tests=latency.TRANSFERS),
        "clients": partial(clients.run, rows=clients.KERNELS),
        "pygpu": partial(clients.run, rows=clients.COLD_SUITE),
        "sycl": clients.run_sycl,
    }
    for name in options.section:
        rounds = options.rounds or (SECTIONS | EXTRA_SECTIONS)[name][options.quick]
        measured = platforms + baselines if name == "transfers" else platforms
        table.add_section(name, rounds, runners[name](measured, options, rounds, scratch))
    return table.finish()
