"""The `latency` and `transfers` sections: the cost of one API operation. The tests are in probe.c."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from . import probe
from .platforms import Platform
from .results import Failure, Row, interleave

TESTS = ["launch_roundtrip", "launch_chain", "launch_chain_events", "write_read_4k", "create_release_4k"]
TRANSFERS = ["write_256m", "read_256m", "write_256m_pinned", "read_256m_pinned"]


def run(
    platforms: list[Platform], options: Namespace, rounds: int, scratch: Path, tests: Sequence[str] = TESTS
) -> Iterator[Row]:
    environments = {platform: platform.fresh_environment() for platform in platforms}
    for test in filter(options.only.search, tests):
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
