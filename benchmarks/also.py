"""The figures beside throughput: lone requests, uploads, start-up, idling and the kernels."""

import json
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime as ort

from benchmarks import wires
from benchmarks.environments import converters
from benchmarks.exports import Export
from benchmarks.field import MODEL, contender_of, paddleport, upload
from benchmarks.load import CORES
from benchmarks.report import figure, print_table, progress, save
from service.compiler.convert import compile_export
from service.config import ModelConfig
from service.runtime.model import Model, default_options
from tests.server import ROOT

Exports = dict[str, Export]

_LONE = ("deepfm-pir", "mobilenetv3-small-pir", "resnet50-pir")
_UPLOADED = (
    *("mlp-pir", "mobilenetv3-small-pir", "mobilenetv3-small-legacy", "picodet-s-legacy"),
    *("pub-ppocrv5-mobile-det-pir", "resnet50-pir", "ernie3-medium-pir"),
)
_COMMANDED = ("deepfm-pir", "pub-ppocrv5-mobile-det-pir", "resnet50-pir")
_STORED = ("deepfm-pir", "mobilenetv3-small-pir", "pub-ppocrv5-mobile-rec-pir")


@dataclass
class Row:
    """`ours` and `other` have a value for each round."""

    name: str
    unit: str
    target: str
    ours: list[float]
    other: list[float] | None = None
    other_name: str = ""


def lone(options: Namespace, exports: Exports) -> Iterator[Row]:
    for name in _LONE:
        export, feed = exports[name], exports[name].inputs()
        with paddleport() as server, TemporaryDirectory() as folder:
            upload(server, MODEL, export.contents())
            ours = contender_of(server, wires.protocol_binary(MODEL, feed))
            ours.wrk(1, connections=1)
            files = {file: export.folder / file for file in export.case["files"]}
            compile_export(files, ModelConfig(), Path(folder))
            models = [_model(Path(folder), threads) for threads in (1, CORES)]
            served, narrow, wide, cores = [], [], [], []
            for _ in range(options.rounds):
                before = ours.cpu_seconds()
                served.append(ours.wrk(options.seconds, connections=1).p50)
                cores.append((ours.cpu_seconds() - before) / options.seconds)
                for times, model in zip((narrow, wide), models, strict=True):
                    times.append(_typical_ms(options.seconds / 2, model.run, feed))
        own = min(narrow, wide, key=median)
        added = [whole - part for whole, part in zip(served, own, strict=True)]
        yield Row(f"{name}: a lone request", "ms", "", served, narrow, "the model on one core")
        yield Row(
            f"{name}: added to the model's own {figure(median(own), ' ms')}", "ms", "0.5", added
        )
        yield Row(f"{name}: busy during lone requests", "cores", f"{CORES}", cores)


def uploads(options: Namespace, exports: Exports) -> Iterator[Row]:
    for name in _UPLOADED:
        export, feed = exports[name], exports[name].inputs()
        form, ours, peer = wires.upload_form(MODEL, export.contents()), [], []
        for _ in range(options.rounds):
            with paddleport() as server:  # A new one, so that nothing is cached.
                contender = contender_of(server, form, wires.protocol_binary(MODEL, feed))
                contender.drain()
                start = time.perf_counter()
                contender.answer(0)
                contender.answer(1)
                ours.append(time.perf_counter() - start)
            with TemporaryDirectory() as folder:
                onnx, inputs = Path(folder, "model.onnx"), Path(folder, "inputs.npz")
                np.savez(inputs, **feed)
                arguments = ("convert.py", export.program, export.weights, onnx, inputs)
                peer.append(float(options.environments.run(converters(export)[0], *arguments)))
        label = f"{name}: upload to first answer"
        yield Row(label, "s", "0.5x", ours, peer, "paddle2onnx, a session and a run")


def resting(options: Namespace, exports: Exports) -> Iterator[Row]:
    with paddleport() as server:
        for label, names in (("no models", ()), (f"{len(_STORED)} small models", _STORED)):
            for name in names:
                upload(server, name, exports[name].contents())
                request = wires.protocol_binary(name, exports[name].inputs())
                contender_of(server, request).wrk(1)
            ours, seconds = contender_of(server), 5 * options.seconds
            ours.drain()
            before = ours.cpu_seconds()
            time.sleep(seconds)
            busy = (ours.cpu_seconds() - before) / seconds
            memory = sum(process.memory_full_info().pss for process in ours.processes())
            yield Row(f"Idle with {label}: CPU", "% of a core", "0", [100 * busy])
            yield Row(f"Idle with {label}: PSS", "MB", "300", [memory / 1e6])
            restarts = []
            for _ in range(options.rounds):
                server.stop()
                restarts.append(_seconds(server.start))
            yield Row(f"Restart to ready with {label}", "s", "2", restarts)


def kernels(options: Namespace, _: Exports) -> Iterator[Row]:
    timings = json.loads(options.environments.run("paddle3", "kernels.py", 3 * options.rounds))
    for name, (ours, paddle) in timings.items():
        yield Row(name, "ms", "1x", ours, paddle, "Paddle's kernel")


def command_line(options: Namespace, exports: Exports) -> Iterator[Row]:
    def timed(*command: object) -> list[float]:
        words, rounds = list(map(str, command)), range(options.rounds)
        return [_seconds(lambda: subprocess.check_output(words, cwd=ROOT)) for _ in rounds]

    cli = sys.executable, "-m", "service"
    ours, bare = timed(*cli, "--help"), timed(sys.executable, "-c", "")
    yield Row("`paddleport --help`", "s", "", ours, bare, "Python alone")
    for name in _COMMANDED:
        export, feed = exports[name], exports[name].inputs()
        with paddleport() as server, TemporaryDirectory() as folder:
            curl = "curl", "--fail", "--silent", "--noproxy", "*"
            url, body, tensors = server.url, Path(folder, "body"), Path(folder, "in.npz")
            files = [export.folder / file for file in export.case["files"]]
            upload(server, MODEL, export.contents())  # So that what follows converts nothing.
            form = [f"-Fname={MODEL}", *(f"-Ffiles=@{file}" for file in files)]
            ours = timed(*cli, "upload", "--url", url, MODEL, *files)
            other = timed(*curl, *form, f"{url}/models")
            yield Row(f"{name}: `paddleport upload`, repeated", "s", "", ours, other, "curl")

            np.savez(tensors, **feed)
            body.write_bytes(wires.predict_json(MODEL, feed).body)
            saving = "--output", Path(folder, "out.npz")
            ours = timed(*cli, "predict", "--url", url, MODEL, tensors, *saving)
            other = timed(*curl, "--data-binary", f"@{body}", f"{url}/predict")
            yield Row(f"{name}: `paddleport predict`", "s", "", ours, other, "curl, JSON as it is")


FIGURES = {part.__name__: part for part in (lone, uploads, resting, kernels, command_line)}


def run(options: Namespace, exports: Exports) -> None:
    rows = []
    for name in options.figures or FIGURES:
        progress(name)
        try:
            rows += FIGURES[name](options, exports)
        except (wires.CannotRunError, subprocess.CalledProcessError) as failure:
            print(f"The figures of `{name}` are incomplete: {failure}\n")
        save(options.json, rows)
    print_table(["Figure", "Paddleport", "Beside", "Time ratio", "Target"], map(_cells, rows))


def _cells(row: Row) -> list[str]:
    ours = median(row.ours)
    beside = ["-", "-"]
    if row.other:
        other = median(row.other)
        beside = [f"{figure(other)} {row.unit}, {row.other_name}", figure(ours / other, "x")]
    return [row.name, f"{figure(ours)} {row.unit}", *beside, row.target or "-"]


def _model(folder: Path, threads: int) -> Model:
    def session_options() -> ort.SessionOptions:
        options = default_options()
        options.intra_op_num_threads = threads
        return options

    return Model(folder, session_options)


def _seconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def _typical_ms(seconds: float, action: Callable[..., object], *arguments: object) -> float:
    times, deadline = [], time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        times.append(_seconds(action, *arguments))
    time.sleep(0.1)  # onnxruntime's threads spin for a while after a run.
    return median(times) * 1e3
