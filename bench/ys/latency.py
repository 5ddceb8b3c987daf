"""The `latency` section: the cost of one small API operation. The tests are in probe.c."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from . import probe
from .platforms import Platform
from .results import Failure, Row, interleave

TESTS = ["launch_roundtrip", "launch_chain", "launch_chain_events", "write_read_4k", "create_release_4k"]


def run(platforms: list[Platform], options: Namespace, rounds: int, scratch: Path) -> Iterator[Row]:
    environments = {platform: platform.fresh_environment() for platform in platforms}
    for test in filter(options.only.search, TESTS):
        row = Row(test, "us", platforms)
        for platform in interleave(platforms, rounds):
            result = row.results[platform.name]
            if result.ok:
                try:
                    values = probe.run(scratch, platform, environments[platform], options.timeout, "latency", test)
                    result.samples.append(values["each_us"])
                except Failure as failure:
                    result.fail(failure)
        yield row
