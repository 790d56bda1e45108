"""Starting the peers. Each has setups, best first, and runs in the first one that agrees."""

import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import psutil

from benchmarks.environments import VARIABLES, Environments, converters
from benchmarks.exports import Export
from benchmarks.load import CORES, HOST, Contender
from benchmarks.report import progress
from benchmarks.wires import CannotRunError, Request

FASTAPI_PEERS = ("paddle", "onnxruntime", "openvino")
PROTOCOL_PEERS = ("triton", "mlserver")
TENSOR_PEERS = (*FASTAPI_PEERS, "openvino-bf16", *PROTOCOL_PEERS)
PAGE_PEERS = ("rapidocr", "rapidocr-tuned")
_CONVERTER_NAMES = {"paddle2": "paddle2onnx 1.3", "paddle3": "paddle2onnx 2.1"}


@dataclass(frozen=True)
class Setup:
    """`command` takes a port as its last argument. There is one process for each worker."""

    label: str
    command: list[str]
    workers: int = CORES


def setups(
    peer: str, export: Export, home: Environments, batch: int = 0, script: str = "tensor_service.py"
) -> Iterator[Setup]:
    def fastapi(label: str, environment: str, engine: str, model: Path) -> Setup:
        return Setup(label, home.command(environment, script, engine, model))

    if peer == "paddle":
        yield fastapi("3.2, oneDNN", "paddle3", "paddle", export.program)
        if export.legacy:
            yield fastapi("2.6, oneDNN", "paddle2", "paddle", export.program)
        environment = "paddle2" if export.legacy else "paddle3"
        yield fastapi("no oneDNN", environment, "paddle-plain", export.program)
        return
    environment = peer.removesuffix("-bf16")
    if environment == "openvino" and export.program.suffix == ".pdmodel":
        yield fastapi("Paddle's file", environment, peer, export.program)
    for converter in converters(export):
        label = _CONVERTER_NAMES[converter]
        if not (onnx := home.converted(export, converter)):
            continue
        if peer == "triton":
            yield Setup(label, home.command(peer, "triton_service.py", onnx, CORES, batch), 1)
        elif peer == "mlserver":
            yield Setup(label, home.command(peer, "mlserver_service.py", onnx))
        else:
            yield fastapi(label, environment, peer, onnx)


class Rival(Contender):
    """A peer that has answered correctly, from one worker so far."""

    def __init__(
        self, setup: Setup, requests: Sequence[Request], judge: Callable[[Contender], float]
    ) -> None:
        super().__init__([], [], requests)
        self.setup = setup
        self._started = ExitStack()
        self._log = self._started.enter_context(TemporaryFile())  # noqa: SIM115
        try:
            self._add_worker()
            self.error = judge(self)
        except BaseException as failure:
            self._log.seek(0)
            said = " ".join(self._log.read().decode(errors="replace").split())
            progress(f"  {' '.join(setup.command[2:])}: {failure}. Its log ends: {said[-400:]}")
            self.close()
            raise

    def fill_cores(self) -> None:
        while len(self.ports) < self.setup.workers:
            self._add_worker()
            self.answer(worker=len(self.ports) - 1)

    def close(self) -> None:
        self._started.close()

    def _add_worker(self) -> None:
        with socket.create_server((HOST, 0)) as vacancy:
            port = vacancy.getsockname()[1]
        process = subprocess.Popen(
            [*self.setup.command, str(port)],
            cwd=self._started.enter_context(TemporaryDirectory()),
            env=VARIABLES,
            stdout=subprocess.DEVNULL,
            stderr=self._log,
        )
        self._started.callback(_stop, process)
        self.pids.append(process.pid)
        self.ports.append(port)
        deadline = time.monotonic() + 120
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection((HOST, port)):
                return
            time.sleep(0.03)
        raise CannotRunError("cannot load it")


def first_that_agrees(
    candidates: Iterator[Setup], requests: Sequence[Request], judge: Callable[[Contender], float]
) -> Rival:
    reasons = []
    for setup in candidates:
        try:
            return Rival(setup, requests, judge)
        except CannotRunError as reason:
            reasons.append(f"{reason} ({setup.label})")
    raise CannotRunError("; ".join(reasons) or "paddle2onnx cannot convert it")


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        children = psutil.Process(process.pid).children(recursive=True)
        process.terminate()  # Triton then frees its shared memory.
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        process.kill()
    process.wait()
