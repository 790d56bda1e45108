"""One workload's contenders, started and checked against each other."""

import io
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory

import httpx
import numpy as np

from benchmarks import wires
from benchmarks.agreement import BF16_TOLERANCE, FLOAT32_TOLERANCE, error_of
from benchmarks.environments import Environments
from benchmarks.exports import Export, Spec
from benchmarks.load import CORES, Contender, Timing
from benchmarks.results import OURS, OURS_INT8, REDUCED, Result, ratio
from benchmarks.rivals import PROTOCOL_PEERS, Rival, first_that_agrees, setups
from benchmarks.wires import CannotRunError, Request
from service.artifact import Tensors
from tests.server import Server

MODEL = "model"
_INT8_SAMPLES = 8


@contextmanager
def paddleport() -> Iterator[Server]:
    with TemporaryDirectory() as folder, Server(folder) as server:
        yield server


def upload(server: Server, name: str, files: dict[str, bytes], config: Spec | None = None) -> Spec:
    try:
        response = server.try_upload(name, files, config)
    except httpx.TransportError as error:
        raise CannotRunError("does not answer the upload") from error
    if not response.is_success:
        raise CannotRunError(f"refuses it: {response.json()['error']}")
    return response.json()


def contender_of(server: Server, *requests: Request) -> Contender:
    return Contender([server.process.pid], [server.http.base_url.port], requests)


class Field(ExitStack):
    """A contender that fails at any point leaves `running`, and its result says why."""

    def __init__(self) -> None:
        super().__init__()
        self.running: dict[str, Contender] = {}
        self.results: dict[str, Result] = {}

    @contextmanager
    def attempt(self, name: str) -> Iterator[Result]:
        result = self.results.setdefault(name, Result())
        try:
            yield result
        except CannotRunError as failure:
            result.failure, result.rounds = str(failure), []
            self.running.pop(name, None)

    def each(self) -> list[tuple[str, Contender]]:
        return [(name, self.running[name]) for name in self.results if name in self.running]

    def add_peers(self, names: Sequence[str], start: Callable[[str], Rival]) -> None:
        def add(name: str) -> None:
            with self.attempt(name) as result:
                rival = self.running[name] = start(name)
                self.callback(rival.close)
                result.setup, result.error = rival.setup.label, rival.error

        self.results |= {name: Result() for name in names}
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(add, names))

    def fill_cores(self) -> None:
        for name, contender in self.each():
            with self.attempt(name):
                if isinstance(contender, Rival):
                    contender.fill_cores()

    def race(self, rounds: int, measure: Callable[[Contender], Timing]) -> None:
        """Takes turns. A peer with under half the best peer's throughput gets only one round."""
        for number in range(rounds):
            for name, contender in self.each()[:: -1 if number % 2 else 1]:
                share = ratio(self.results, name)
                if share is not None and share < 0.5 and name not in (OURS, *REDUCED):
                    continue
                with self.attempt(name) as result:
                    result.rounds.append(measure(contender))


class TensorField(Field):
    """Paddleport's float32 answer, which the tests hold to Paddle's, is the reference."""

    def __init__(self, export: Export, *, binary: bool) -> None:
        super().__init__()
        self._export, self._binary = export, binary
        self._tolerances = {"openvino-bf16": BF16_TOLERANCE}

    def add_ours(self, server: Server, feed: Tensors) -> None:
        self._feed = feed
        ours = contender_of(server, self._request(OURS))
        self._reference = ours.answer()
        self.running[OURS] = ours

    def add_int8(self, max_error: float) -> None:
        self._tolerances[OURS_INT8] = max_error
        files = self._export.contents()
        for seed in range(1, _INT8_SAMPLES + 1):
            sample = io.BytesIO()
            np.savez(sample, **{f"in.{k}": v for k, v in self._export.inputs(seed).items()})
            files[f"sample{seed}.npz"] = sample.getvalue()
        with self.attempt(OURS_INT8) as result:
            server = self.enter_context(paddleport())
            described = upload(server, MODEL, files, {"precision": "int8", "max_error": max_error})
            result.remark = f"its description says {described['quantisation']['error']:.2g}"
            ours = contender_of(server, self._request(OURS_INT8))
            result.error = self._judge(OURS_INT8, ours)
            self.running[OURS_INT8] = ours

    def add_tensor_peers(self, names: Sequence[str], home: Environments, batch: int = 0) -> None:
        def start(name: str) -> Rival:
            if name == "mlserver" and self._binary:
                raise CannotRunError("has no binary tensors over HTTP")
            candidates = setups(name, self._export, home, batch)
            requests = [self._request(name)]
            return first_that_agrees(candidates, requests, lambda peer: self._judge(name, peer))

        self.add_peers(names, start)

    def _request(self, name: str) -> Request:
        if self._binary:
            return wires.protocol_binary(MODEL, self._feed)
        wire = wires.protocol_json if name in PROTOCOL_PEERS else wires.predict_json
        return wire(MODEL, self._feed)

    def _judge(self, name: str, contender: Contender) -> float:
        error = error_of(contender.answer(), self._reference, self._export.case.get("detections"))
        if not error <= self._tolerances.get(name, FLOAT32_TOLERANCE):
            raise CannotRunError(f"differs by {error:.2g}")
        return error
