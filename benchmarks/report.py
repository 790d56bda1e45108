"""Markdown tables on standard output, and the raw numbers as JSON."""

import json
import platform
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

from benchmarks.load import CORES
from benchmarks.results import OURS, Result, best_peer, ratio


def figure(value: float | None, unit: str = "") -> str:
    if value is None:
        return "-"
    return (f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}") + unit


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(str(cell).replace("|", r"\|") for cell in row), "|")
    print(flush=True)


def print_ratios(subject: str, workloads: dict[str, dict[str, Result]]) -> None:
    def row(name: str, results: dict[str, Result]) -> list[str]:
        ours, best = results[OURS], best_peer(results)
        return [
            *(name, ours.remark, figure(ours.typical("rate") if ours.rounds else None)),
            f"{figure(results[best].typical('rate'))}, {best}" if best else "-",
            figure(ratio(results, OURS), "x"),
            ". ".join(f"{peer}: {r.failure}" for peer, r in results.items() if r.failure),
        ]

    header = [subject, "Inputs", "Paddleport, a second", "Best peer", "Ratio", "Cannot run it"]
    print_table(header, [row(*workload) for workload in workloads.items()])


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def save(path: Path, results: object) -> None:
    record = {"command": sys.argv[1:], "machine": machine(), "results": results}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(record, default=asdict, indent=1))


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return f"{CORES} cores, {next(names, platform.machine())}, Python {platform.python_version()}"
