"""What a measurement yields, and the arithmetic on it."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from .platforms import Platform

T = TypeVar("T")
Summary = dict[str, float | str | None]


class SetupError(Exception):
    """The benchmark cannot run as asked; no driver is to blame."""


class Failure(Exception):
    """A driver failed. `status` is wrong, error, crashed or hung."""

    def __init__(self, status: str, detail: str) -> None:
        super().__init__(status, detail)
        self.status, self.detail = status, detail


@dataclass
class Result:
    """One row on one platform. A single failure voids all of its samples."""

    status: str = "ok"
    detail: str = ""
    samples: list[float] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def best(self) -> float | None:
        return min(self.samples) if self.ok else None

    def fail(self, failure: Failure) -> None:
        self.status, self.detail, self.samples = failure.status, failure.detail, []


class Row:
    """One quantity, lower being better, on every platform. A `table` sets rows of a section apart, with their own mean."""

    def __init__(self, name: str, unit: str, platforms: Sequence["Platform"], table: str = "") -> None:
        self.name, self.unit, self.table = name, unit, table
        self.results = {platform.name: Result() for platform in platforms}

    @property
    def first(self) -> Result:
        return next(iter(self.results.values()))

    @property
    def ratio(self) -> float | None:
        """Best peer / first platform: above 1 the first one wins. None if either is missing."""
        peers = [result.best for result in list(self.results.values())[1:] if result.best is not None]
        return min(peers) / self.first.best if peers and self.first.best is not None else None


def summarize(rows: list[Row]) -> Summary:
    ratios = {row.name: row.ratio for row in rows if row.ratio is not None}
    # Failing a slow workload must not improve the worst case.
    ranked = ratios | {row.name: 0.0 for row in rows if not row.first.ok}
    worst = min(ranked, key=ranked.__getitem__, default=None)
    failed_first = sum(not row.first.ok for row in rows)
    return {
        "geomean": statistics.geometric_mean(ratios.values()) if ratios else None,
        "worst": None if worst is None else ranked[worst],
        "worst_name": worst,
        "compared": len(ratios),
        "rows": len(rows),
        "failed": sum(not result.ok for row in rows for result in row.results.values()),
        "failed_first": failed_first,
    }


def interleave(platforms: list[T], rounds: int) -> Iterator[T]:
    """Every platform once per round, a different one leading each round."""
    for number in range(rounds):
        lead = number % len(platforms)
        yield from platforms[lead:] + platforms[:lead]
