"""The benchmark's command line."""

import argparse
import signal
import sys
from pathlib import Path

from benchmarks import also, photos, targets, wide
from benchmarks.environments import Environments, converters
from benchmarks.exports import Export, find_exports
from benchmarks.report import machine, progress
from benchmarks.results import OURS_INT8
from benchmarks.rivals import PAGE_PEERS, TENSOR_PEERS

_PEERS = (*TENSOR_PEERS, *PAGE_PEERS, OURS_INT8)


def setup(options: argparse.Namespace, exports: dict[str, Export]) -> None:
    home = options.environments
    home.install(options.python)
    for name, export in exports.items():
        done = any(home.converted(export, converter) for converter in converters(export))
        progress(f"{name}: paddle2onnx {'converts' if done else 'cannot convert'} it")


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks")
    parts = parser.add_subparsers(required=True)

    def part(name: str, summary: str, **defaults: object) -> argparse.ArgumentParser:
        command = parts.add_parser(name, help=summary, description=summary)
        add = command.add_argument
        add("--models", type=Path, action="append", required=True, help="a folder of exports")
        add(
            "--environments",
            type=lambda folder: Environments(Path(folder)),
            default="build/peers",
            help="where the peers are installed (%(default)s)",
        )
        if "rounds" in defaults:
            add("--seconds", type=int, help="of each round (%(default)s)")
            add("--rounds", type=int, help="(%(default)s)")
            add("--json", type=Path, default=f"build/{name}.json", help="(%(default)s)")
        if "peers" in defaults:
            add("--peers", nargs="*", choices=_PEERS, help="who runs beside Paddleport (all)")
        command.set_defaults(**defaults)
        return command

    command = part("setup", "Install the peers, and convert the models for them.", run=setup)
    command.add_argument("--python", default=sys.executable, help="for the peers (this one)")
    command = part("targets", targets.__doc__, run=targets.run, seconds=3, rounds=3, peers=_PEERS)
    command.add_argument("--workloads", nargs="+", choices=targets.WORKLOADS)
    command.add_argument("--max-error", type=float, default=0.5, help="for int8 (%(default)s)")
    command = part("also", also.__doc__, run=also.run, seconds=2, rounds=3)
    command.add_argument("--figures", nargs="+", choices=also.FIGURES)
    command = part("wide", wide.__doc__, run=wide.run, seconds=1, rounds=1, peers=_PEERS)
    command.add_argument("--workloads", dest="patterns", nargs="+", help="globs of models' names")
    command.add_argument("--wire", choices=["binary", "json"], default="binary")
    part("photos", photos.__doc__, run=photos.run, seconds=2, rounds=3, peers=_PEERS)
    return parser.parse_args(words)


if __name__ == "__main__":
    # Leave by an exception, so that the servers are stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    options = parse(sys.argv[1:])
    print(f"{machine()}\n", flush=True)
    options.run(options, find_exports(options.models))
