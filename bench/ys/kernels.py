"""The `kernels` and `applications` sections: how fast compiled kernels run."""

import pickle
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from .platforms import Platform, Worker
from .results import Failure, Row, interleave
from .workload import Workload, load_suite


def run(platforms: list[Platform], options: Namespace, rounds: int, scratch: Path, suite: Path) -> Iterator[Row]:
    workers = {platform.name: Worker(platform, options.timeout) for platform in platforms}
    try:
        for workload in load_suite(suite):
            if options.only.search(workload.name):
                row = Row(workload.name, "ms", platforms)
                prepare(row, workers, workload, options.scale, scratch / "launches.pickle")
                measure(row, workers, rounds)
                yield row
    finally:
        for worker in workers.values():
            worker.stop()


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
    with open(path, "wb") as file:
        pickle.dump(workload.launches(scale), file, pickle.HIGHEST_PROTOCOL)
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
