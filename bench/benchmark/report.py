"""The printed table and the JSON file."""

import json
import os
import re
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from . import chart
from .results import Row, SetupError, Summary, summarize


def cpu_model() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return found[1] if found else os.uname().machine


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.{0 if value >= 1000 else 1 if value >= 100 else 2 if value >= 1 else 3}f}"


def summary_line(summary: Summary) -> str:
    def show(value: object) -> object:
        if isinstance(value, float):
            return f"{value:.3f}"
        return "-" if value is None else value

    return " ".join(f"{key}={show(value)}" for key, value in summary.items())


class Report:
    """Prints rows as they are measured."""

    def __init__(self, platforms: dict[str, str], options: Namespace) -> None:
        self.platforms, self.options = platforms, options
        self.sections: dict[str, list[Row]] = {}
        cpu, cores, load = cpu_model(), len(os.sched_getaffinity(0)), os.getloadavg()[0]
        self.machine = {"cpu": cpu, "cores": cores, "load_before": load}
        print(f"machine: {cpu}, {cores} cores, load {load:.2f}")
        for name, description in platforms.items():
            print(f"{name}: {description}", flush=True)

    def line(self, name: str, unit: str, cells: Iterable[str], ratio: str) -> None:
        width = max(10, *map(len, self.platforms)) + 2
        print(f"{name.ljust(31 - len(unit))}{unit}{''.join(cell.rjust(width) for cell in cells)}{ratio:>9}", flush=True)

    def add_section(self, section: str, rounds: int, rows: Iterable[Row]) -> None:
        for row in rows:
            title = f"{section}-{row.table}" if row.table else section
            if title not in self.sections:
                print()
                self.line(f"{title} (min of {rounds})", "", row.results, "ratio")
            self.sections.setdefault(title, []).append(row)
            cells = [number(r.best) if r.ok else r.status.upper() for r in row.results.values()]
            self.line(row.name, row.unit, cells, number(row.ratio))

    def finish(self) -> int:
        """Print the failures and the summary; return the exit status."""
        rows = [row for section in self.sections.values() for row in section]
        if not rows:
            raise SetupError("no row matches --only in the chosen sections")
        print()
        for row in rows:
            for name, result in row.results.items():
                if not result.ok:
                    print(f"{result.status.upper()} {row.name} on {name}: {result.detail}")
        if len(self.sections) > 1:
            for name, section in self.sections.items():
                print(f"{name}: {summary_line(summarize(section))}")
        summary = summarize(rows)
        print(summary_line(summary))
        if self.options.json:
            self.options.json.write_text(json.dumps(self.document(summary), indent=1) + "\n")
        if self.options.chart:
            self.options.chart.write_text(chart.draw(self.sections))
        return 1 if summary["failed_first"] else 3 if summary["failed"] else 0

    def document(self, summary: Summary) -> dict[str, object]:
        def entry(row: Row) -> dict[str, object]:
            results = {name: {"best": result.best} | asdict(result) for name, result in row.results.items()}
            return {"name": row.name, "unit": row.unit, "ratio": row.ratio, "results": results}

        return {
            "machine": self.machine | {"load_after": os.getloadavg()[0]},
            "platforms": self.platforms,
            "device_type": self.options.device_type,
            "scale": self.options.scale,
            "sections": {
                name: {"rows": [entry(row) for row in rows], "summary": summarize(rows)}
                for name, rows in self.sections.items()
            },
            "summary": summary,
        }
