"""The sections that are suites of workloads, such as `kernels`: how fast compiled kernels run."""

import multiprocessing
import pickle
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from .platforms import Platform, Worker
from .results import Failure, Row, interleave
from .workload import Workload, load_suite


def run(platforms: list[Platform], options: Namespace, rounds: int, scratch: Path, suite: Path) -> Iterator[Row]:
    workloads = [workload for workload in load_suite(suite) if options.only.search(workload.name)]
    if options.inputs:
        make_inputs(suite, [workload.name for workload in workloads], options.scale, options.inputs)
    workers = {platform.name: Worker(platform, options.timeout) for platform in platforms}
    try:
        for workload in workloads:
            row = Row(workload.name, "ms", platforms)
            path = input_file(options.inputs or scratch, workload.name, options.scale)
            prepare(row, workers, workload, options.scale, path)
            if not options.inputs:
                path.unlink()
            measure(row, workers, rounds)
            yield row
    finally:
        for worker in workers.values():
            worker.stop()


def input_file(folder: Path, name: str, scale: float) -> Path:
    return folder.absolute() / f"{name}-{scale:g}.pickle"


def store(workload: Workload, scale: float, path: Path) -> None:
    if not path.exists():
        draft = path.with_suffix(".draft")
        with open(draft, "wb") as file:
            pickle.dump(workload.launches(scale), file, pickle.HIGHEST_PROTOCOL)
        draft.rename(path)


def store_by_name(suite: Path, name: str, scale: float, folder: Path) -> None:
    workload = next(workload for workload in load_suite(suite) if workload.name == name)
    store(workload, scale, input_file(folder, name, scale))


def make_inputs(suite: Path, names: list[str], scale: float, folder: Path) -> None:
    """At sizes that fill a GPU, the references take far longer than the kernels."""
    folder.mkdir(parents=True, exist_ok=True)
    with multiprocessing.get_context("fork").Pool() as pool:
        pool.starmap(store_by_name, [(suite, name, scale, folder) for name in names], chunksize=1)


def prepare(row: Row, workers: dict[str, Worker], workload: Workload, scale: float, path: Path) -> None:
    """Build, upload and warm up. Nothing is timed here, so all platforms work at once."""

    def send(*request: object) -> None:
        for name, worker in workers.items():
            if row.results[name].ok:
                worker.send(*request)

    def wait() -> None:
        for name, worker in workers.items():
            if row.results[name].ok:
                try:
                    worker.receive()
                except Failure as failure:
                    row.results[name].fail(failure)

    send("build", workload.source.read_text(), workload.options)
    store(workload, scale, path)
    wait()
    send("load", path)
    wait()


def measure(row: Row, workers: dict[str, Worker], rounds: int) -> None:
    for name in interleave(list(workers), rounds):
        result = row.results[name]
        if result.ok:
            try:
                result.samples.append(workers[name].call("run"))
            except Failure as failure:
                result.fail(failure)
