"""The `applications` section: third-party packages through their public interfaces, with caches empty and filled."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from . import packages, probe
from .platforms import ROOT, Platform
from .results import Failure, Row, interleave

WORKLOADS = sorted(path.stem for path in (ROOT / "applications").glob("[a-z]*.py"))
# Each is a workload and its argument.
FOR_GPUS = {"openmm_mixed": ["openmm_pme", "mixed"], "openmm_double": ["openmm_pme", "double"]}


def environment(platform: Platform, device: str, host_threads: int, scale: float = 1) -> dict[str, str]:
    """For a child that uses `benchmark.harness`. Every cache is empty but Python's bytecode and the reference results."""
    env = platform.fresh_environment()
    for name in "PYTHONDONTWRITEBYTECODE", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR":
        env.pop(name, None)
    env.setdefault("BULKHEAD_STRICT", "1")
    env.setdefault("BULKHEAD_DEVICES", platform.device_type)
    if library := platform.own_cxx_library():
        env.setdefault("LD_PRELOAD", str(library))
    return env | {
        **{f"{library}_NUM_THREADS": str(host_threads) for library in ("OMP", "OPENBLAS", "NUMBA")},
        "TMPDIR": env["HOME"],
        "PYOPENCL_CTX": "0:0",
        "PYTHONFAULTHANDLER": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": str(ROOT),
        "PYTHONPYCACHEPREFIX": str(packages.BYTECODE),
        "PYTHONWARNINGS": "ignore",
        "BENCHMARK_DEVICE": device,
        "BENCHMARK_REFERENCES": str(packages.REFERENCES),
        "BENCHMARK_SCALE": str(scale),
    }


def run(platforms: list[Platform], options: Namespace, rounds: int, _: Path) -> Iterator[Row]:
    devices = {platform: platform.describe(options.timeout) for platform in platforms}
    first_calls: list[Row] = []
    workloads = {name: [name] for name in WORKLOADS} | (FOR_GPUS if options.device_type == "gpu" else {})
    for name, words in sorted(workloads.items()):
        steady = Row(name, "ms", platforms)
        cold, warm = (Row(f"{name}_{table}", "s", platforms, table) for table in ("cold", "warm"))
        wanted = [row for row in (steady, cold, warm) if options.only.search(row.name)]
        if not wanted:
            continue
        packages.install()
        for platform in interleave(platforms, rounds):
            results = [row.results[platform.name] for row in (steady, cold, warm)]
            if not results[0].ok:
                continue
            try:
                values = measure(words, platform, devices[platform], options)
            except Failure as failure:
                for result in results:
                    result.fail(failure)
            else:
                for result, value in zip(results, values, strict=True):
                    result.samples.append(value)
        first_calls += [row for row in wanted if row is not steady]
        if steady in wanted:
            yield steady
    yield from sorted(first_calls, key=lambda row: row.table)


def measure(words: list[str], platform: Platform, device: str, options: Namespace) -> tuple[float, float, float]:
    """The milliseconds of the fastest later call, and the seconds of the cold and the warm first call."""
    # The idle threads of a host library would spin beside the driver's.
    env = environment(platform, device, host_threads=1, scale=options.scale)
    command = [str(packages.PYTHON), "-m", f"applications.{words[0]}", *words[1:]]
    cold, warm = (probe.collect(command, env, options.run_timeout, folder=env["HOME"]) for _ in range(2))
    return min(cold["steady_ms"], warm["steady_ms"]), cold["first_s"], warm["first_s"]
